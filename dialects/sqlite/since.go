package sqlite

import (
	"fmt"

	"github.com/reconcile/reconcile/dialects/sqltable"
)

// sinceCondition reads what SQLite's own functions do: ISO 8601 text, Unix seconds and Julian days. Numbers and text
// with an offset are instants, and other text is local. A bare date stands for its whole day. Any other value counts as
// recent.
func sinceCondition(c *sqltable.Column, utc, local string) string {
	return fmt.Sprintf(`coalesce(julianday(%[1]s, 'auto') >= CASE
		WHEN typeof(%[1]s) <> 'text' OR %[1]s GLOB '*[Zz]' OR %[1]s GLOB '*:*[+-]*' THEN julianday('%[2]s')
		WHEN %[1]s GLOB '????-??-??' THEN julianday('%[3]s', 'start of day')
		ELSE julianday('%[3]s') END, %[1]s IS NOT NULL)`, c.Quoted, utc, local)
}
