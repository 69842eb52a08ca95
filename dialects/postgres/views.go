package postgres

import (
	"context"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/dataset"
)

// Views leaves out a partition whose table is listed, since its rows are read through that table.
func (dialect) Views(
	ctx context.Context, s *sqltable.Session, schema string, everywhere bool,
) (views []dataset.Omission, err error) {
	scope, name := inSchema(schema), "c.relname"
	if everywhere {
		scope, name = "true", "concat(CASE WHEN NOT pg_table_is_visible(c.oid) THEN n.nspname || '.' END, c.relname)"
	}
	err = s.Select(ctx, &views, `SELECT `+name+` AS name, CASE
			WHEN c.relispartition THEN 'partition' WHEN c.relkind = 'v' THEN 'view'
			WHEN c.relkind = 'm' THEN 'materialized view' WHEN c.relkind = 'f' THEN 'foreign table'
			ELSE 'extension table' END AS kind`+fromTables+scope+`
		AND c.relkind IN ('r', 'p', 'v', 'm', 'f') AND n.nspname !~ '^(pg_|information_schema$)'
		AND coalesce(pg_partition_root(c.oid), c.oid) NOT IN (SELECT c.oid`+fromTables+scope+` AND `+listed+`)`)
	return views, err
}
