package sqlite

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/value"
)

// matchKeys is [sqltable.Syntax.MatchKeys].
func matchKeys(from string, columns []*sqltable.Column, tuples [][]string) string {
	if condition, ok := sqltable.MatchByPrefix(columns, tuples); ok {
		return condition
	}
	return matchByJoin(from, columns, tuples, func(int) bool { return false })
}

// matchAnyKind is [sqltable.Syntax.MatchAnyKind]. It looks for text also as a blob, and for a blob also as text, since
// a column may hold either and reconcile takes the two for equal.
func matchAnyKind(from string, columns []*sqltable.Column, tuples [][]string) string {
	quoted := func(literal string) bool { return strings.Contains(literal, "'") }
	if len(columns) > 1 && len(tuples) > 1 {
		return matchByJoin(from, columns, tuples, func(i int) bool {
			return slices.ContainsFunc(tuples, func(tuple []string) bool { return quoted(tuple[i]) })
		})
	}
	conditions := make([]string, len(columns))
	for i, c := range columns {
		conditions[i] = c.Quoted + " IN (" + sqltable.List(tuples, func(tuple []string) string {
			if quoted(tuple[i]) {
				return "CAST(" + tuple[i] + " AS TEXT), CAST(" + tuple[i] + " AS BLOB)"
			}
			return tuple[i]
		}) + ")"
	}
	return "(" + strings.Join(conditions, " AND ") + ")"
}

// matchByJoin finds the keys by a join, since a condition for each would take longer to prepare than to run. It seeks
// both text and blobs in the columns for whose positions bothKinds is true.
func matchByJoin(from string, columns []*sqltable.Column, tuples [][]string, bothKinds func(int) bool) string {
	stored, conditions := make([]string, len(columns)), make([]string, len(columns))
	for i, c := range columns {
		stored[i] = "stored." + c.Quoted
		spellings := "+" + given(i)
		if bothKinds(i) {
			spellings = fmt.Sprintf("iif(typeof(%[1]s) = 'blob', CAST(%[1]s AS TEXT), %[1]s), "+
				"iif(typeof(%[1]s) = 'text', CAST(%[1]s AS BLOB), %[1]s)", given(i))
		}
		conditions[i] = stored[i] + " IN (" + spellings + ")"
	}
	return fmt.Sprintf("(%s) IN (SELECT %s FROM %s WHERE %s)", sqltable.Names(columns),
		strings.Join(stored, ", "), joinTuples(from, tuples), strings.Join(conditions, " AND "))
}

// joinTuples returns a FROM item that joins some tuples, named given, to a table, named stored.
func joinTuples(from string, tuples [][]string) string {
	return "(VALUES " + sqltable.List(tuples, sqltable.Tuple) + ") AS given CROSS JOIN " + from + " AS stored"
}

func given(position int) string { return fmt.Sprint("given.column", position+1) }

// otherKinds is [sqltable.Syntax.OtherKinds]. An index has all text before all blobs, so one seek tells whether a
// column holds the other of the two among the rows that share the columns before it.
func otherKinds(from string, columns []*sqltable.Column, prefixes [][]string) string {
	queries, rows, shared := []string{"SELECT 1 WHERE 0"}, from+" AS stored", ""
	for i, c := range columns {
		name := "stored." + c.Quoted
		switch c.Type.Kind {
		case value.Text:
			queries = append(queries, "SELECT 1 FROM "+rows+" WHERE "+shared+name+" >= X''")
		case value.Binary:
			queries = append(queries, "SELECT 1 FROM "+rows+" WHERE "+shared+name+" >= '' AND "+name+" < X''")
		default:
		}
		rows, shared = joinTuples(from, prefixes), shared+name+" = +"+given(i)+" AND "
	}
	return strings.Join(queries, " UNION ALL ") + " LIMIT 1"
}
