package trino

import (
	"fmt"
	"slices"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/value"
)

// remotePostgres is the [remoteEngine] for PostgreSQL.
type remotePostgres struct{}

func (remotePostgres) quote(name string) string { return sqltable.QuoteWith(`"`, name) }

// describe spells the name in hexadecimal, since the meaning of a backslash depends on a setting of the server.
func (r remotePostgres) describe(schema, table string) string {
	return fmt.Sprintf(`SELECT attname::text AS name,
	CASE typtype WHEN 'd' THEN 'domain' ELSE typname::text END AS type, '' AS charset, -1 AS size
FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
WHERE attrelid = convert_from(decode('%x', 'hex'), 'UTF8')::regclass AND attnum > 0 AND NOT attisdropped`,
		r.quote(schema)+"."+r.quote(table))
}

func (r remotePostgres) project(c remoteColumn, t sqlType) projection {
	x := r.quote(c.Name)
	switch kind := t.kind(); {
	case c.Type == "domain" && kind == value.Text:
		// In a query the connector sees the domain's base type, and would apply that type's losses.
		return projection{value: fmt.Sprintf("CASE num_nulls(%[1]s) WHEN 0 THEN concat(%[1]s) END", x)}
	case kind == value.Instant:
		return projection{value: x, exact: "(" + x + " AT TIME ZONE 'UTC')::text"}
	case kind != value.Text && slices.Contains([]string{"date", "timestamp", "time", "json", "jsonb"}, c.Type):
		return projection{value: x, exact: x + "::text"}
	}
	return projection{value: x}
}
