package sqltable

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reconcile/reconcile/reconcile/dataset"
)

// ViewLister is a dialect that can name the views and similar objects that its lists of tables leave out.
type ViewLister interface {
	// Views lists the views and the like, as [dataset.ViewLister] does.
	Views(ctx context.Context, s *Session, schema string, everywhere bool) ([]dataset.Omission, error)
}

// Views implements [dataset.ViewLister]. It lists nothing unless the dialect is a [ViewLister].
func (d *Database) Views(ctx context.Context, schema string, everywhere bool) (views []dataset.Omission, err error) {
	listing, ok := d.dialect.(ViewLister)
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

// ListingChecker is a dialect whose catalogue hides tables from an account that has no privilege on them.
type ListingChecker interface {
	// CheckListing fails unless [Dialect.Tables] is shown to list every table of a schema.
	CheckListing(ctx context.Context, s *Session, schema string) error
}

// CheckListing fails if [Database.Tables] may miss tables of a schema, which it can only for a [ListingChecker].
func (d *Database) CheckListing(ctx context.Context, schema string) error {
	checker, ok := d.dialect.(ListingChecker)
	if !ok {
		return nil
	}
	err := d.Session(ctx, false, func(s *Session) error { return checker.CheckListing(ctx, s, schema) })
	if err != nil {
		return fmt.Errorf("%s: %w", d, err)
	}
	return nil
}

// Databases implements [dataset.ServerLister].
func (d *Database) Databases(ctx context.Context) ([]string, error) {
	return d.selectNames(ctx, d.syntax.ListDatabases)
}

// Schemas implements [dataset.ServerLister].
func (d *Database) Schemas(ctx context.Context) ([]string, error) {
	return d.selectNames(ctx, d.syntax.ListSchemas)
}

// Partitions implements [dataset.ServerLister].
func (d *Database) Partitions(ctx context.Context, schema string) ([]string, error) {
	if d.syntax.ListPartitions == nil {
		return nil, nil
	}
	return d.selectNames(ctx, d.syntax.ListPartitions(schema))
}

var _ dataset.ServerLister = (*Database)(nil)

func (d *Database) selectNames(ctx context.Context, statement string) (names []string, err error) {
	if statement == "" {
		return nil, errors.ErrUnsupported
	}
	if err := d.Session(ctx, false, func(s *Session) error { return s.Select(ctx, &names, statement) }); err != nil {
		return nil, fmt.Errorf("%s: %w", d, err)
	}
	slices.Sort(names)
	return names, nil
}
