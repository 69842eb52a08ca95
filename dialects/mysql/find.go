package mysql

import (
	"strings"

	"github.com/reconcile/reconcile/dialects/sqltable"
)

// minGroupSize is the mean number of keys with one prefix from which it pays to name the prefix once.
const minGroupSize = 8

// matchKeys is [sqltable.Syntax.MatchKeys]. The server plans a list of values faster than one of tuples.
func matchKeys(from string, columns []*sqltable.Column, tuples [][]string) string {
	last, groups := len(columns)-1, sqltable.GroupByPrefix(tuples)
	if last == 0 || len(groups)*minGroupSize > len(tuples) {
		return sqltable.InList(from, columns, tuples)
	}
	conditions := make([]string, len(groups))
	for i, group := range groups {
		for k, c := range columns[:last] {
			conditions[i] += c.Quoted + " = " + group[0][k] + " AND "
		}
		conditions[i] += columns[last].Quoted + " IN (" +
			sqltable.List(group, func(tuple []string) string { return tuple[last] }) + ")"
	}
	return "(" + strings.Join(conditions, " OR ") + ")"
}
