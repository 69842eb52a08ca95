package mysql

import (
	"fmt"

	"github.com/reconcile/reconcile/dialects/sqltable"
)

// Hint keeps a range's rows in key order, which another index that covers them would not.
func (d dialect) Hint(index sqltable.Index) string {
	return "FORCE INDEX (" + d.Quote(index.Name) + ")"
}

// Compare spells a comparison of rows out column by column.
func (d dialect) Compare(columns []*sqltable.Column, operator string, bound []string) string {
	name := columns[0].Quoted
	if len(columns) == 1 {
		return name + " " + operator + " " + bound[0]
	}
	return fmt.Sprintf(
		"(%[1]s %[2]c %[3]s OR %[1]s = %[3]s AND %[4]s)",
		name,
		operator[0],
		bound[0],
		d.Compare(columns[1:], operator, bound[1:]),
	)
}

// Walk counts rows in a variable, at a third of the cost of a window function.
// If the server counts in another way, the cuts are still ascending keys.
func (dialect) Walk(p sqltable.Path, after []string, skip, step, n int) string {
	p.From += fmt.Sprintf(", (SELECT @reconcile_row := %d) `row counter`", step-1-skip)
	every := fmt.Sprintf("(@reconcile_row := IF(@reconcile_row >= %[1]d, 1, @reconcile_row + 1)) = %[1]d", step)
	return fmt.Sprintf("%s LIMIT %d", p.Ordered(sqltable.Reads(p.Key), p.After(after), every), n)
}
