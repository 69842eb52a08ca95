package globs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/job/internal/address"
	"github.com/reconcile/reconcile/reconcile/job/internal/open"
	"github.com/reconcile/reconcile/reconcile/naming"
	"github.com/reconcile/reconcile/reconcile/state"
)

// Expand returns a source that has parts, with the tables that each glob matches in its place.
func (g Globs) Expand(ctx context.Context, source, target address.Location) (address.Location, error) {
	var parts []address.Location
	for _, part := range source.Parts {
		matches := []address.Location{part}
		if part.Table.Glob {
			var err error
			if matches, err = g.expand(ctx, part, target); err != nil {
				return source, fmt.Errorf("source: %w", err)
			}
		}
		parts = append(parts, matches...)
	}
	source.Written = g.Datasets.Address(source)
	source.Parts = parts
	return source, nil
}

// expand returns a location for each table that a glob matches, in the order of their names.
func (g Globs) expand(ctx context.Context, glob, target address.Location) ([]address.Location, error) {
	matches, err := g.match(ctx, glob)
	if err == nil {
		matches, err = g.withoutTarget(ctx, matches, target)
	}
	if err != nil {
		return nil, err
	}
	written, now := g.Datasets.Address(glob), state.Glob{Expected: glob.ExpectMatches}
	for _, m := range matches {
		now.Matches = append(now.Matches, m.Name)
	}
	return matches, g.check(written, now, g.State.Matches(address.Absolute(written)))
}

func (g Globs) match(ctx context.Context, glob address.Location) (matches []address.Location, err error) {
	db, err := g.Datasets.Pools.Database(glob.Connection)
	if err != nil {
		return nil, err
	}
	tables, err := listForGlob(ctx, db, glob.Table.Schema)
	exact := func(t reconcile.TableName) bool { return t.Name == glob.Table.Name }
	if slices.ContainsFunc(tables, exact) {
		tables = slices.DeleteFunc(tables, func(t reconcile.TableName) bool { return !exact(t) })
	}
	for _, t := range tables {
		if !naming.Matches(glob.Table.Name, t.Name) {
			continue
		}
		m := glob
		m.Table, m.Name = address.Table{Schema: t.Schema, Name: t.Name}, t.Name
		if naming.HasWildcard(glob.Table.Schema) {
			m.Name = t.Schema + "." + t.Name
		}
		matches = append(matches, m)
	}
	slices.SortFunc(matches, func(a, b address.Location) int { return cmp.Compare(a.Name, b.Name) })
	return matches, err
}

// listForGlob lists the tables of the schemas that a name or a glob stands for.
func listForGlob(ctx context.Context, db reconcile.Database, schema string) (tables []reconcile.TableName, err error) {
	if !naming.HasWildcard(schema) {
		names, err := db.Tables(ctx, schema)
		for _, name := range names {
			tables = append(tables, reconcile.TableName{Schema: schema, Name: name})
		}
		return tables, err
	}
	tables, err = db.AllTables(ctx)
	if errors.Is(err, errors.ErrUnsupported) {
		return nil, fmt.Errorf("%s has no schemas for %q to match: list each database among the sources", db, schema)
	}
	return slices.DeleteFunc(tables, func(t reconcile.TableName) bool { return !naming.Matches(schema, t.Schema) }), err
}

// withoutTarget drops the target from among a glob's matches, however it is addressed, and the tables that hold its
// rows. In a job with for_each it drops the targets of all the members.
func (g Globs) withoutTarget(ctx context.Context, matches []address.Location, target address.Location) ([]address.Location, error) {
	if target.IsFile() {
		return matches, nil
	}
	own, err := g.Datasets.Describe(ctx, target)
	if err != nil {
		return nil, fmt.Errorf("find the target among the glob's matches: %w", err)
	}
	rows := tablesOf(own)
	var others []open.Described
	if g.MemberTargets != nil {
		others = g.MemberTargets(ctx)
	}
	for _, other := range others {
		mayBeIt := func(m address.Location) bool { return address.MayBeOneTable(m, other.Location) }
		if other.Err != nil && slices.ContainsFunc(matches, mayBeIt) {
			return nil, fmt.Errorf("find another member's target among the glob's matches: %w", other.Err)
		}
		rows = append(rows, tablesOf(other.Schema)...)
	}
	var kept []address.Location
	for _, m := range matches {
		var schema reconcile.Schema
		alike := func(t dataset.Descendant) bool { return strings.EqualFold(t.Name, m.Stem()) }
		if slices.ContainsFunc(rows, alike) {
			if schema, err = g.Datasets.Describe(ctx, m); err != nil {
				return nil, err
			}
		}
		same := func(t dataset.Descendant) bool { return t.Identity == schema.Identity }
		if schema.Identity == "" || !slices.ContainsFunc(rows, same) {
			kept = append(kept, m)
		}
	}
	return kept, nil
}

// tablesOf returns a table and those that hold its rows.
func tablesOf(schema reconcile.Schema) []dataset.Descendant {
	return append([]dataset.Descendant{{Name: schema.Name, Identity: schema.Identity}}, schema.Descendants...)
}
