package sqltable

import (
	"context"
	"fmt"

	"github.com/reconcile/reconcile/reconcile/dataset"
)

// ViewListing is a dialect that can name what its lists of tables leave out.
type ViewListing interface {
	// Views lists the views and the like, as [dataset.ViewLister] does.
	Views(ctx context.Context, s *Session, schema string, everywhere bool) ([]dataset.Omission, error)
}

// Views implements [dataset.ViewLister]. It lists nothing unless the dialect is [ViewListing].
func (d *Database) Views(ctx context.Context, schema string, everywhere bool) (views []dataset.Omission, err error) {
	listing, ok := d.dialect.(ViewListing)
	if !ok {
		return nil, nil
	}
	err = d.Session(ctx, false, func(s *Session) error {
		views, err = listing.Views(ctx, s, schema, everywhere)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", d, err)
	}
	return views, nil
}

var _ dataset.ViewLister = (*Database)(nil)
