package mysql

import (
	"fmt"

	"github.com/reconcile/reconcile/dialects/sqltable"
)

// forceIndex keeps a range's rows in key order. The planner could otherwise choose another index that covers them.
func (d dialect) forceIndex(index sqltable.Index) string {
	return "FORCE INDEX (" + d.Quote(index.Name) + ")"
}

// compareTuples writes a comparison of tuples out column by column, since the server uses no index for (a, b) < (1, 2).
func compareTuples(columns []*sqltable.Column, operator string, bound []string) string {
	name := columns[0].Quoted
	if len(columns) == 1 {
		return name + " " + operator + " " + bound[0]
	}
	return fmt.Sprintf("(%[1]s %[2]c %[3]s OR %[1]s = %[3]s AND %[4]s)",
		name, operator[0], bound[0], compareTuples(columns[1:], operator, bound[1:]))
}

// selectBoundaries is [sqltable.Syntax.Boundaries]. It counts rows in a user variable, at a third of the cost of a
// window function. If a server evaluates the variable in another order, the boundaries are uneven but still correct.
func selectBoundaries(p sqltable.Path, after []string, skip, chunkRows, n int) string {
	p.From += fmt.Sprintf(", (SELECT @reconcile_row := %d) `row counter`", chunkRows-1-skip)
	every := fmt.Sprintf("(@reconcile_row := IF(@reconcile_row >= %[1]d, 1, @reconcile_row + 1)) = %[1]d", chunkRows)
	return fmt.Sprintf("%s LIMIT %d", p.Ordered(sqltable.Reads(p.Key), p.After(after), every), n)
}
