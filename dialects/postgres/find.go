package postgres

import (
	"fmt"

	"github.com/reconcile/reconcile/dialects/sqltable"
)

// maxListedTuples is the length up to which a list of tuples is planned quickly. The server turns it into ORs, and the
// time that it takes over those grows faster than their number.
const maxListedTuples = 8

// matchKeys is [sqltable.Syntax.MatchKeys]. It gives many tuples as a table to join.
func matchKeys(from string, columns []*sqltable.Column, tuples [][]string) string {
	if len(columns) == 1 && columns[0].Type.IntegerBits > 0 && len(tuples) > maxListedTuples {
		// The server would make this array of a list too, but only after it has parsed each item as an expression.
		numbers := sqltable.List(tuples, func(tuple []string) string { return tuple[0] })
		return columns[0].Quoted + " = ANY ('{" + numbers + "}'::int8[])"
	}
	if len(columns) == 1 || len(tuples) <= maxListedTuples {
		return sqltable.InList(from, columns, tuples)
	}
	// The planner expects few rows to pass the test that drops the NULLs. It then uses the index, where for a thousand
	// keys it would read the whole of any table up to some hundred thousand rows.
	return fmt.Sprintf("(%s) IN (SELECT * FROM (VALUES (%s), %s) v WHERE num_nulls(column1) = 0)",
		sqltable.Names(columns), typedNulls(from, columns), sqltable.List(tuples, sqltable.Tuple))
}

// typedNulls lists a NULL for each of a table's columns. As the first row of VALUES, they give the others the types and
// collations of those columns.
func typedNulls(from string, columns []*sqltable.Column) string {
	return sqltable.List(columns, func(c *sqltable.Column) string {
		return "(SELECT " + c.Quoted + " FROM " + from + " LIMIT 0)"
	})
}
