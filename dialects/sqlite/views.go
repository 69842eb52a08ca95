package sqlite

import (
	"context"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/dataset"
)

// Views lists the views, and the virtual tables that are not compared. It does not name SQLite's own tables, or the
// shadow tables of known modules.
func (dialect) Views(ctx context.Context, s *sqltable.Session, _ string, _ bool) ([]dataset.Omission, error) {
	objects, err := readSchema(ctx, s)
	var views []dataset.Omission
	for _, o := range objects {
		switch {
		case o.Type == "view":
			views = append(views, dataset.Omission{Name: o.Name, Kind: "view"})
		case o.virtual != nil && !o.listed():
			views = append(views, dataset.Omission{Name: o.Name, Kind: "virtual table"})
		}
	}
	return views, err
}
