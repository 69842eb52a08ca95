package sqlite

import (
	"context"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/dataset"
)

// Views leaves out SQLite's own tables, and those that are known to hold a virtual table's data.
func (dialect) Views(ctx context.Context, s *sqltable.Session, _ string, _ bool) ([]dataset.Omission, error) {
	objects, err := readSchema(ctx, s)
	var views []dataset.Omission
	for _, o := range objects {
		switch {
		case o.Type == "view":
			views = append(views, dataset.Omission{Name: o.Name, Kind: "view"})
		case o.virtual != nil && !o.listed():
			views = append(views, dataset.Omission{Name: o.Name, Kind: "virtual table"})
		case o.owner != nil && o.owner.virtual.shadows == nil:
			views = append(views, dataset.Omission{Name: o.Name, Kind: "shadow table"})
		}
	}
	return views, err
}
