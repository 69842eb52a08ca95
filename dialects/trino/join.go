package trino

import (
	"database/sql/driver"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/trinodb/trino-go-client/trino"

	"github.com/reconcile/reconcile/dialects/sqltable"
)

// joinStatement reads each side once, and brings the rows of a key together with
// a window. Unlike a join, that matches NULL keys, does not multiply repeated
// ones, and is never pushed down to a database that compares text loosely.
// The rows that are proved equal become NULL, and so leave as one group.
const joinStatement = `SELECT r[1], count(*), %[1]s FROM (
	SELECT if(count(*) OVER whole = 2 AND count(*) OVER peers = 2 AND sum(side) OVER peers = 1, NULL, ROW(%[2]s)) r
	FROM (%[3]s UNION ALL %[4]s) AS sides (%[5]s)
	WINDOW keyed AS (PARTITION BY %[6]s ORDER BY %[7]s),
		whole AS (keyed RANGE BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING), peers AS (keyed RANGE CURRENT ROW))
GROUP BY r`

// union is the columns that both sides feed into the window.
type union struct {
	names []string
	sides [2][]string
}

// add returns the name of the column with these expressions.
func (u *union) add(source, target string) string {
	for i, name := range u.names {
		if u.sides[0][i] == source && u.sides[1][i] == target {
			return name
		}
	}
	name := "c" + strconv.Itoa(len(u.names))
	u.names = append(u.names, name)
	u.sides[0] = append(u.sides[0], source)
	u.sides[1] = append(u.sides[1], target)
	return name
}

// Join implements [sqltable.ClusterJoiner].
func (d dialect) Join(source, target *sqltable.View) (statement string, runsOn *sqltable.View, whyNot string) {
	runsOn, whyNot = d.sessionFor(source, target)
	if runsOn == nil {
		return "", nil, whyNot
	}
	u := union{names: []string{"side"}, sides: [2][]string{{"0"}, {"1"}}}
	returned, partition, order := []string{"side"}, []string(nil), []string(nil)
	var results, conditions [2][]string
	for i, a := range source.Columns {
		b := target.Columns[i]
		if sameType(a, b) {
			returned = append(returned, u.add(a.Read, b.Read))
			results[0] = append(results[0], fmt.Sprintf("if(r[1] = 0, r[%d])", len(returned)))
		} else {
			returned = append(returned, u.add(a.Read, "NULL"), u.add("NULL", b.Read))
			results[0] = append(results[0], fmt.Sprintf("r[%d]", len(returned)-1))
		}
		results[1] = append(results[1], fmt.Sprintf("if(r[1] = 1, r[%d])", len(returned)))

		proofs := [2]proof{prove(a, b), prove(b, a)}
		if proofs[0].partition != "" && (len(source.Key) == 0 || slices.Contains(source.Key, a)) {
			partition = append(partition, u.add(proofs[0].partition, proofs[1].partition))
		}
		compared := u.add(proofs[0].compared, proofs[1].compared)
		if !slices.Contains(partition, compared) {
			order = append(order, compared)
		}
		conditions[0] = append(conditions[0], proofs[0].condition, operandOf(a).isExact)
		conditions[1] = append(conditions[1], proofs[1].condition, operandOf(b).isExact)
	}
	if len(partition) == 0 {
		return "", nil, "the cluster cannot match the key's values exactly, given their types on the two sides"
	}
	// A row that fails a condition gets its side's number, and so ties with no row of the other side.
	unproved := func(n int) string {
		all := slices.DeleteFunc(append(conditions[n], "true"), func(condition string) bool { return condition == "" })
		return fmt.Sprintf("if(%s, 0, %d)", strings.Join(all, " AND "), n+1)
	}
	order = append(order, u.add(unproved(0), unproved(1)))
	read := func(n int, v *sqltable.View) string {
		return "SELECT " + list(u.sides[n]) + " FROM " + v.Relation.From + v.Where()
	}
	return fmt.Sprintf(joinStatement, list(slices.Concat(results[0], results[1])), list(returned),
		read(0, source), read(1, target), list(u.names), list(partition), list(order)), runsOn, ""
}

func list(items []string) string { return strings.Join(items, ", ") }

// namesTables matches the SQL that may mean something else in another catalog or schema.
var namesTables = regexp.MustCompile(`(?i)\b(select|table|current_catalog|current_schema)\b`)

// sessionFor returns the side in whose session both sides give the same rows as in their own, or says why there is
// none.
func (d dialect) sessionFor(source, target *sqltable.View) (runsOn *sqltable.View, whyNot string) {
	peer, ok := target.Dialect().(dialect)
	if !ok || peer.cluster.login != d.cluster.login {
		return nil, "the two sides are not in one cluster under one login, with the same connection options"
	}
	sameSchema := peer.catalog == d.catalog && peer.schema == d.schema
	sameZone := peer.cluster.zone == d.cluster.zone
	runsInOtherSession := func(v *sqltable.View, own dialect) bool {
		isQuery := v.Relation.Identity == ""
		needsSchema := isQuery || namesTables.MatchString(v.Filter)
		needsZone := isQuery || v.Filter != "" || own.isView(v.Relation)
		return (sameSchema || !needsSchema) && (sameZone || !needsZone)
	}
	switch {
	case runsInOtherSession(target, peer):
		return source, ""
	case runsInOtherSession(source, d):
		return target, ""
	case !sameZone:
		return nil, "the two sides have different time zones, and the cluster runs a join in only one"
	}
	return nil, "each side's query or filter depends on its own catalog and schema, but a join has only one"
}

func (dialect) ProgressArguments(progress func(rows int64)) []driver.NamedValue {
	return []driver.NamedValue{
		{Name: "X-Trino-Progress-Callback", Value: progressCallback(progress)},
		{Name: "X-Trino-Progress-Callback-Period", Value: 100 * time.Millisecond},
	}
}

type progressCallback func(rows int64)

func (f progressCallback) Update(info trino.QueryProgressInfo) { f(info.QueryStats.ProcessedRows) }
