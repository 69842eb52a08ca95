package job

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/dataset"
)

// listing is the tables of one side of a job on whole databases.
type listing struct {
	// tables is by the name that pairs a table, which is schema.table where the table's own does not find it.
	tables map[string]table
	// schema is the one that the address names, if any.
	schema string
	// spans is set if the listing covers every schema, and all then has the tables' full names.
	spans bool
	all   []reconcile.TableName
	// db is nil if the database is yet to be created.
	db reconcile.Database
}

// listings lists both sides. Where neither names a schema, no schema is left out.
func (s *session) listings(ctx context.Context, source, target place) (sources, targets listing, err error) {
	everywhere := source.table.schema == "" && target.table.schema == ""
	sources, err = s.list(ctx, source, everywhere)
	if err != nil {
		return sources, targets, fmt.Errorf("source: %w", err)
	}
	if source.table.all && len(sources.tables) == 0 {
		return sources, targets, fmt.Errorf("source: the schema %q has no tables", source.table.schema)
	}
	targets, err = s.list(ctx, target, everywhere)
	if creates := s.job.Write != nil && errors.Is(err, reconcile.ErrAbsent); err != nil && !creates {
		return sources, targets, fmt.Errorf("target: %w", err)
	}
	sources.qualifyLike(targets)
	targets.qualifyLike(sources)
	return sources, targets, nil
}

func (s *session) list(ctx context.Context, p place, everywhere bool) (listing, error) {
	l := listing{tables: map[string]table{}, schema: p.table.schema}
	db, err := s.database(p.connection)
	if err != nil {
		return l, err
	}
	names, err := db.Tables(ctx, l.schema)
	for _, name := range names {
		l.tables[name] = table{schema: l.schema, name: name}
	}
	if err != nil {
		return l, err
	}
	l.db = db
	if !everywhere {
		return l, nil
	}
	l.all, err = db.AllTables(ctx)
	if errors.Is(err, errors.ErrUnsupported) {
		return l, nil
	}
	l.spans = true
	for _, t := range l.all {
		if !t.Visible {
			l.qualify(t)
		}
	}
	return l, err
}

// views lists the views and the like that stand beside the listing's tables.
func (l listing) views(ctx context.Context) ([]reconcile.Omission, error) {
	lister, ok := l.db.(dataset.ViewLister)
	if !ok {
		return nil, nil
	}
	return lister.Views(ctx, l.schema, l.spans)
}

// listingChecker is a [reconcile.Database] that may hide tables from its account.
type listingChecker interface {
	// CheckListing fails unless Tables is shown to list every table of a schema.
	CheckListing(ctx context.Context, schema string) error
}

// unlisted returns a failed pair, which stands for the hidden tables, unless the listing of a side is complete.
func (l listing) unlisted(ctx context.Context, side string) []*reconcile.PairResult {
	checker, ok := l.db.(listingChecker)
	if !ok {
		return nil
	}
	if err := checker.CheckListing(ctx, l.schema); err != nil {
		return Failed("other tables of the "+side, fmt.Errorf("%w; or name each table in --tables", err)).Pairs
	}
	return nil
}

func qualified(t reconcile.TableName) string { return t.Schema + "." + t.Name }

// qualify lists a table under its full name. One whose own name reads the same moves into quotes.
func (l listing) qualify(t reconcile.TableName) {
	if namesake, taken := l.tables[qualified(t)]; taken {
		l.tables[strconv.Quote(namesake.name)] = namesake
	}
	l.tables[qualified(t)] = table{schema: t.Schema, name: t.Name}
}

// qualifyLike gives a table its full name where the other side needs that, as when their search paths differ.
func (l listing) qualifyLike(other listing) {
	for _, t := range l.all {
		if t.Visible && other.tables[qualified(t)].schema == t.Schema {
			delete(l.tables, t.Name)
			l.qualify(t)
		}
	}
}

// partnerOf returns the table that is listed under name, or else the place for a copy of source.
func (l listing) partnerOf(source table, name string) table {
	if t, listed := l.tables[name]; listed {
		return t
	}
	if l.spans {
		return source
	}
	return table{schema: l.schema, name: name}
}
