package trino

import (
	"context"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/dataset"
)

// Views lists all that the catalogue does not call a base table.
func (d dialect) Views(
	ctx context.Context, s *sqltable.Session, schema string, _ bool,
) (views []dataset.Omission, err error) {
	schema, err = d.resolve(schema)
	if err != nil {
		return nil, err
	}
	err = s.Select(ctx, &views, `SELECT table_name name, lower(table_type) kind FROM information_schema.tables
		WHERE table_type <> 'BASE TABLE' AND table_schema = `+quoteText(schema))
	return views, err
}
