package sqlite

import (
	"context"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile"
)

// Views leaves out SQLite's own tables, and those that hold a virtual table's data.
func (dialect) Views(ctx context.Context, s *sqltable.Session, _ string, _ bool) ([]reconcile.Omission, error) {
	var views []reconcile.Omission
	err := s.Select(ctx, &views, `SELECT name, iif(type = 'virtual', 'virtual table', type) AS kind
		FROM pragma_table_list WHERE schema = 'main' AND type IN ('view', 'virtual') AND NOT (`+listed+`)`)
	return views, err
}
