package mysql

import (
	"fmt"

	"github.com/reconcile/reconcile/dialects/sqltable"
)

// forceIndex keeps a range's rows in key order, which another index that covers them would not.
func (d dialect) forceIndex(index sqltable.Index) string {
	return "FORCE INDEX (" + d.Quote(index.Name) + ")"
}

// compareTuples spells a comparison of rows out column by column.
func compareTuples(columns []*sqltable.Column, operator string, bound []string) string {
	name := columns[0].Quoted
	if len(columns) == 1 {
		return name + " " + operator + " " + bound[0]
	}
	return fmt.Sprintf(
		"(%[1]s %[2]c %[3]s OR %[1]s = %[3]s AND %[4]s)",
		name,
		operator[0],
		bound[0],
		compareTuples(columns[1:], operator, bound[1:]),
	)
}

// selectBoundaries counts rows in a variable, at a third of the cost of a window function.
// If the server counts in another way, the cuts are still ascending keys.
func selectBoundaries(p sqltable.Path, after []string, skip, chunkRows, n int) string {
	p.From += fmt.Sprintf(", (SELECT @reconcile_row := %d) `row counter`", chunkRows-1-skip)
	every := fmt.Sprintf("(@reconcile_row := IF(@reconcile_row >= %[1]d, 1, @reconcile_row + 1)) = %[1]d", chunkRows)
	return fmt.Sprintf("%s LIMIT %d", p.Ordered(sqltable.Reads(p.Key), p.After(after), every), n)
}
