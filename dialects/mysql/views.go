package mysql

import (
	"context"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/dataset"
)

// Views includes MariaDB's sequences, which its catalogue lists among the tables.
func (dialect) Views(
	ctx context.Context, s *sqltable.Session, schema string, _ bool,
) (views []dataset.Omission, err error) {
	err = s.Select(ctx, &views, `SELECT table_name AS name, LOWER(table_type) AS kind FROM information_schema.tables
		WHERE table_schema = `+schemaName(schema)+` AND table_type IN ('VIEW', 'SYSTEM VIEW', 'SEQUENCE')`)
	return views, err
}
