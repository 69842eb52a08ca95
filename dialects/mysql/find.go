package mysql

import "github.com/reconcile/reconcile/dialects/sqltable"

// matchKeys is [sqltable.Syntax.MatchKeys].
func matchKeys(from string, columns []*sqltable.Column, tuples [][]string) string {
	if condition, ok := sqltable.MatchByPrefix(columns, tuples); ok {
		return condition
	}
	return sqltable.InList(from, columns, tuples)
}
