package globs

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/job/internal/address"
	"github.com/reconcile/reconcile/reconcile/naming"
	"github.com/reconcile/reconcile/reconcile/state"
)

// Expand returns a source that has parts, with the tables that each glob matches in its place. It also returns the
// views and partitions that a glob would match if they were tables.
func (g Globs) Expand(
	ctx context.Context, source, target address.Location,
) (_ address.Location, leftOut []reconcile.Omission, err error) {
	var parts []address.Location
	for _, part := range source.Parts {
		found := matches{tables: []address.Location{part}}
		if part.Table.Glob {
			if found, err = g.expand(ctx, part, target); err != nil {
				return source, nil, fmt.Errorf("source: %w", err)
			}
		}
		parts, leftOut = append(parts, found.tables...), append(leftOut, found.leftOut...)
	}
	source.Written = g.Datasets.Address(source)
	source.Parts = parts
	return source, leftOut, nil
}

// CheckTarget fails for a target that is written as a glob, unless a table has that very name.
func (g Globs) CheckTarget(ctx context.Context, target address.Location) error {
	if !target.Table.Glob {
		return nil
	}
	schema, err := g.Datasets.Describe(ctx, target)
	if err == nil && schema.Columns == nil {
		err = errors.New(`only a source can be a glob: name one table, with "double quotes" around a name that holds ` +
			`* ? or [, or compare whole databases and pick their tables`)
	}
	return config.Under("target", err)
}

// matches is what a glob matches.
type matches struct {
	// tables is in the order of their names.
	tables  []address.Location
	leftOut []reconcile.Omission
}

func (g Globs) expand(ctx context.Context, glob, target address.Location) (matches, error) {
	found, err := g.match(ctx, glob)
	if err == nil {
		found.tables, err = g.withoutOverlaps(ctx, found.tables, target)
	}
	if err != nil {
		return found, err
	}
	written, now := g.Datasets.Address(glob), state.Glob{Expected: glob.ExpectMatches}
	for _, table := range found.tables {
		now.Matches = append(now.Matches, table.Name)
	}
	return found, g.check(written, now, g.State.Matches(address.Absolute(written)))
}

func (g Globs) match(ctx context.Context, glob address.Location) (found matches, err error) {
	db, err := g.Datasets.Pools.Database(glob.Connection)
	if err != nil {
		return found, err
	}
	schemas, err := matchSchemas(ctx, db, glob.Table.Schema)
	if err != nil {
		return found, err
	}
	for _, schema := range schemas {
		prefix := ""
		if naming.HasWildcard(glob.Table.Schema) {
			prefix = schema + "."
		}
		names, others, err := matchTables(ctx, db, schema, glob.Table.Name)
		if err != nil {
			return found, err
		}
		for _, name := range names {
			table := glob
			table.Table, table.Name = address.Table{Schema: schema, Name: name}, prefix+name
			found.tables = append(found.tables, table)
		}
		for _, other := range others {
			found.leftOut = append(found.leftOut, reconcile.Omission{Name: prefix + other.Name, Kind: other.Kind})
		}
	}
	return found, nil
}

// matchSchemas returns the schemas that a name or a glob stands for.
func matchSchemas(ctx context.Context, db reconcile.Database, glob string) ([]string, error) {
	if !naming.HasWildcard(glob) {
		return []string{glob}, nil
	}
	schemas, err := []string(nil), errors.ErrUnsupported
	if server, ok := db.(dataset.ServerLister); ok {
		schemas, err = server.Schemas(ctx)
	}
	if errors.Is(err, errors.ErrUnsupported) {
		return nil, fmt.Errorf("%s has no schemas for %q to match: list each database among the sources", db, glob)
	}
	return slices.DeleteFunc(schemas, func(schema string) bool { return !naming.Matches(glob, schema) }), err
}

// matchTables returns the tables of a schema that a glob matches, and the other objects that it does. A table that has
// the glob as its name is the only match.
func matchTables(
	ctx context.Context, db reconcile.Database, schema, glob string,
) (tables []string, others []reconcile.Omission, err error) {
	tables, err = db.Tables(ctx, schema)
	if slices.Contains(tables, glob) {
		return []string{glob}, nil, nil
	}
	if lister, ok := db.(dataset.ViewLister); ok && err == nil {
		others, err = lister.Views(ctx, schema, false)
	}
	if lister, ok := db.(dataset.ServerLister); ok && err == nil {
		var partitions []string
		partitions, err = lister.Partitions(ctx, schema)
		for _, name := range partitions {
			others = append(others, reconcile.Omission{Name: name, Kind: "partition"})
		}
	}
	tables = slices.DeleteFunc(tables, func(name string) bool { return !naming.Matches(glob, name) })
	others = slices.DeleteFunc(others, func(o reconcile.Omission) bool { return !naming.Matches(glob, o.Name) })
	return tables, others, err
}

// withoutOverlaps drops from a glob's matches the tables whose rows another match shows, and the target, however it is
// addressed. In a job with for_each it drops the targets of all the members.
func (g Globs) withoutOverlaps(
	ctx context.Context, tables []address.Location, target address.Location,
) (kept []address.Location, err error) {
	covered, err := g.targetTables(ctx, tables, target)
	if err != nil {
		return nil, err
	}
	schemas := make([]reconcile.Schema, len(tables))
	for i, table := range tables {
		if schemas[i], err = g.Datasets.Describe(ctx, table); err != nil {
			return nil, err
		}
		if !isAmong(schemas[i], covered) {
			covered = append(covered, schemas[i].Descendants...)
		}
	}
	for i, table := range tables {
		if !isAmong(schemas[i], covered) {
			kept = append(kept, table)
		}
	}
	return kept, nil
}

func isAmong(table reconcile.Schema, tables []dataset.Descendant) bool {
	same := func(other dataset.Descendant) bool { return other.Identity == table.Identity }
	return table.Identity != "" && slices.ContainsFunc(tables, same)
}

// targetTables returns the tables that hold the rows of the target, or of any member's. It fails for a target that
// cannot be described and may be among some matches.
func (g Globs) targetTables(
	ctx context.Context, matches []address.Location, target address.Location,
) (tables []dataset.Descendant, err error) {
	if target.IsFile() {
		return nil, nil
	}
	own, err := g.Datasets.Describe(ctx, target)
	if err != nil {
		return nil, fmt.Errorf("find the target among the glob's matches: %w", err)
	}
	tables = own.Family()
	if g.MemberTargets == nil {
		return tables, nil
	}
	for _, other := range g.MemberTargets(ctx) {
		mayBeIt := func(match address.Location) bool { return address.MayBeOneTable(match, other.Location) }
		if other.Err != nil && slices.ContainsFunc(matches, mayBeIt) {
			return nil, fmt.Errorf("find another member's target among the glob's matches: %w", other.Err)
		}
		tables = append(tables, other.Schema.Family()...)
	}
	return tables, nil
}
