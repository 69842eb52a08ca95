package tables

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/job/internal/address"
	"github.com/reconcile/reconcile/reconcile/option"
)

// listing is the tables of one side of a job on whole databases.
type listing struct {
	// tables is keyed by the name that is used for pairing. That is the table's own name if the connection finds the
	// table by it, and otherwise schema.table.
	tables map[string]address.Table
	// schema is the one that the address names, if any.
	schema string
	// allSchemas is set if the listing covers every schema. Only then does all hold the full names of the tables.
	allSchemas bool
	all        []reconcile.TableName
	// db is nil if the database is yet to be created.
	db reconcile.Database
}

// listings lists the tables of the source and the target. If neither address names a schema, it lists every schema.
func (f Finder) listings(
	ctx context.Context, source, target address.Location,
) (sources, targets listing, err error) {
	allSchemas := source.Table.Schema == "" && target.Table.Schema == ""
	sources, err = f.list(ctx, source, allSchemas)
	if err != nil {
		return sources, targets, fmt.Errorf("source: %w", err)
	}
	if source.Table.All && len(sources.tables) == 0 {
		return sources, targets, fmt.Errorf("source: the schema %q has no tables", source.Table.Schema)
	}
	targets, err = f.list(ctx, target, allSchemas)
	willCreate := f.Job.Write != nil && errors.Is(err, reconcile.ErrAbsent)
	if err != nil && !willCreate {
		return sources, targets, fmt.Errorf("target: %w", err)
	}
	sources.qualifyLike(targets)
	targets.qualifyLike(sources)
	return sources, targets, nil
}

func (f Finder) list(ctx context.Context, loc address.Location, allSchemas bool) (listing, error) {
	l := listing{tables: map[string]address.Table{}, schema: loc.Table.Schema}
	db, err := f.Pools.Database(loc.Connection)
	if err != nil {
		return l, err
	}
	names, err := db.Tables(ctx, l.schema)
	for _, name := range names {
		l.tables[name] = address.Table{Schema: l.schema, Name: name}
	}
	if err != nil {
		return l, err
	}
	l.db = db
	if !allSchemas {
		return l, nil
	}
	l.all, err = db.AllTables(ctx)
	if errors.Is(err, errors.ErrUnsupported) {
		return l, nil
	}
	l.allSchemas = true
	for _, t := range l.all {
		if !t.Visible {
			l.qualify(t)
		}
	}
	return l, err
}

// views lists the views and other objects that are not tables, in the schemas that the listing covers.
func (l listing) views(ctx context.Context) ([]reconcile.Omission, error) {
	lister, ok := l.db.(dataset.ViewLister)
	if !ok {
		return nil, nil
	}
	return lister.Views(ctx, l.schema, l.allSchemas)
}

// listingChecker is implemented by a [reconcile.Database] whose server may hide tables from an account that lacks
// privileges.
type listingChecker interface {
	// CheckListing fails unless it can confirm that Tables returns every table of the schema.
	CheckListing(ctx context.Context, schema string) error
}

// hiddenTables returns a failure if the account may be unable to see some tables, so that the run cannot pass
// without having compared them. It returns nil if the listing is known to be complete.
func (l listing) hiddenTables(ctx context.Context, side string, spelt option.Spelling) []Failure {
	checker, ok := l.db.(listingChecker)
	if !ok {
		return nil
	}
	if err := checker.CheckListing(ctx, l.schema); err != nil {
		return []Failure{{"other tables of the " + side, spelt.Errorf("%w; or name each table in --tables", err)}}
	}
	return nil
}

func qualified(t reconcile.TableName) string { return t.Schema + "." + t.Name }

// qualify adds a table under the key schema.table. If another table's own name is that same text, that table's key
// is put in quotes.
func (l listing) qualify(t reconcile.TableName) {
	if existing, taken := l.tables[qualified(t)]; taken {
		l.tables[strconv.Quote(existing.Name)] = existing
	}
	l.tables[qualified(t)] = address.Table{Schema: t.Schema, Name: t.Name}
}

// qualifyLike changes a table's key to schema.table if the other side lists it under that key, so that the two still
// pair. This happens when the sides have different search paths.
func (l listing) qualifyLike(other listing) {
	for _, t := range l.all {
		if t.Visible && other.tables[qualified(t)].Schema == t.Schema {
			delete(l.tables, t.Name)
			l.qualify(t)
		}
	}
}

// keys returns the names by which the tables are paired, in order.
func (l listing) keys() []string { return slices.Sorted(maps.Keys(l.tables)) }

func (l listing) has(key string) bool {
	_, listed := l.tables[key]
	return listed
}

// keyOf returns the key for a name that the user wrote, which may have a schema that the key does without.
func (l listing) keyOf(name string) string {
	schema, own, dotted := strings.Cut(name, ".")
	visible := slices.Contains(l.all, reconcile.TableName{Schema: schema, Name: own, Visible: true})
	if dotted && !l.has(name) && (visible || schema == l.schema) {
		return own
	}
	return name
}

// partnerOf returns the target's table of a pair. If there is none, it returns the schema and name under which a copy
// of source would be created.
func (l listing) partnerOf(source address.Table, p namePair) address.Table {
	schema, name, dotted := strings.Cut(p.wanted, ".")
	switch {
	case p.target != "":
		return l.tables[p.target]
	case l.allSchemas && p.wanted == p.source:
		return source
	case l.allSchemas && dotted:
		return address.Table{Schema: schema, Name: name}
	}
	return address.Table{Schema: l.schema, Name: p.wanted}
}

// Targets returns the tables that a job may write to in a whole database, by the names that its settings know them by.
func (f Finder) Targets(ctx context.Context, source, target address.Location) (map[string]address.Table, error) {
	target, err := f.NarrowToSchema(ctx, target, source)
	if err != nil {
		return nil, err
	}
	listed, err := f.list(ctx, target, source.IsDatabase() && source.Table.Schema+target.Table.Schema == "")
	return listed.tables, err
}
