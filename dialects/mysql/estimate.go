package mysql

import (
	"cmp"
	"context"
	"database/sql"
	"strconv"
	"strings"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/dataset"
)

var _ sqltable.Estimator = dialect{}

// errExplainDenied is the answer to EXPLAIN of a view, for an account that may not read the tables behind it.
const errExplainDenied = 1345

// recordOverhead is the bytes of a row in a page that are not its values.
const recordOverhead = 20

// Estimate takes the number of rows from EXPLAIN, since MySQL's catalogue may be a day old.
func (d dialect) Estimate(
	ctx context.Context, s *sqltable.Session, v *sqltable.View, index *sqltable.Index,
) (e dataset.Estimate, err error) {
	selectAll := "SELECT " + sqltable.Names(v.Columns) + " FROM " + v.From
	plan, err := explain(ctx, s, selectAll+v.Where())
	if number := errorNumber(err); number == errExplainDenied || number == errTableDenied || number == errColumnDenied {
		return e, nil
	} else if err != nil {
		return e, err
	}
	e.Rows, e.TableRows, e.Examined = plan.rows, plan.rows, plan.examined
	if v.Relation.Derived {
		return e, nil
	}
	if v.Filter != "" {
		e.FilterOnKey = index != nil && plan.index == index.Name
		if plan, err = explain(ctx, s, selectAll); err != nil {
			return e, err
		}
		e.TableRows = plan.rows
	}
	if v.Relation.RowBytes > 0 {
		e.RowBytes = max(v.Relation.RowBytes-recordOverhead, 8)
	}
	return e, d.addStorage(ctx, s, v.Relation, index, &e)
}

func (d dialect) addStorage(
	ctx context.Context, s *sqltable.Session, r *sqltable.Relation, index *sqltable.Index, e *dataset.Estimate,
) error {
	err := s.Conn.QueryRowContext(ctx, "SELECT "+serverIdentity(r.Version)+", @@innodb_buffer_pool_size").
		Scan(&e.Server, &e.CacheBytes)
	if err != nil {
		return err
	}
	// The rows are stored in the order of the primary key, or else of the first unique one that is NOT NULL. The server
	// does not know how another index follows it.
	if index != nil && r.Indexes[0].Primary && r.Indexes[0].Columns[0] != index.Columns[0] {
		e.Scatter = 1
	}
	all, err := partitions(ctx, s, r)
	for _, p := range all {
		e.TableBytes += p.Bytes
	}
	if len(all) > 1 {
		e.Partitions, e.PartitionsPerRange = len(all), len(all)
		ordered := strings.HasPrefix(all[0].Method, "RANGE") || strings.HasPrefix(all[0].Method, "LIST")
		first, _, _ := strings.Cut(all[0].Expression, ",")
		if ordered && index != nil && (first == d.Quote(index.Columns[0]) || first == index.Columns[0]) {
			e.PartitionsPerRange = 1
		}
	}
	return err
}

// queryPlan is what EXPLAIN says of a query: the rows that it gives, those that it examines, and the index by which it
// reads its first table.
type queryPlan struct {
	rows, examined int64
	index          string
}

// explain multiplies the rows of the tables that one SELECT joins. The largest SELECT stands for the query.
func explain(ctx context.Context, s *sqltable.Session, query string) (plan queryPlan, err error) {
	// MySQL may be set to explain in another format, and MariaDB gives the filter's share only on request.
	rows, err := s.Conn.QueryxContext(ctx, "EXPLAIN /*!50700 FORMAT=TRADITIONAL */ /*M! EXTENDED */ "+query)
	if err != nil {
		return plan, err
	}
	defer rows.Close()
	const most = 1 << 40
	joined := map[string]float64{}
	for rows.Next() {
		step := map[string]any{}
		if err := rows.MapScan(step); err != nil {
			return plan, err
		}
		text := func(name string) string {
			var text sql.NullString
			_ = text.Scan(step[name]) // Every value has a text.
			return text.String
		}
		// A field that is no number counts as 0. MariaDB may add a remark to one.
		number := func(name string) float64 {
			field, _, _ := strings.Cut(text(name), " ")
			n, _ := strconv.ParseFloat(field, 64)
			return n
		}
		if len(joined) == 0 {
			plan.index = text("key")
		}
		examined := min(cmp.Or(joined[text("id")], 1)*number("rows"), most)
		plan.examined += int64(examined)
		joined[text("id")] = examined * cmp.Or(number("filtered"), 100) / 100
	}
	for _, rows := range joined {
		plan.rows = max(plan.rows, int64(rows), 1)
	}
	return plan, rows.Err()
}
