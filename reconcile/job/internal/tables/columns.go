package tables

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/job/internal/address"
	"github.com/reconcile/reconcile/reconcile/naming"
)

// checkColumns fails if a mask, a selected column or a rename matches no column in any of the tables that it applies
// to. Package reconcile allows each table of a whole database to lack such a column, so without this check a
// misspelt name would show values that were meant to be masked, or leave a column uncompared.
func (f Finder) checkColumns(ctx context.Context, source, target address.Location, pairs []tablePair) error {
	sources, targets := inputs(pairs, "*")
	if err := checkSettings(ctx, f.Job.Pair, sources, targets); err != nil {
		return err
	}
	if err := checkRenames(ctx, source.Reading.Map, sources); err != nil {
		return config.Under("source", err)
	}
	if err := checkRenames(ctx, target.Reading.Map, targets); err != nil {
		return config.Under("target", err)
	}
	for _, glob := range naming.GlobsFirst(f.Job.Overrides) {
		sources, targets := inputs(pairs, glob)
		if err := checkSettings(ctx, f.Job.Overrides[glob], sources, targets); err != nil {
			return config.Under("overrides."+glob, err)
		}
	}
	return nil
}

// inputs returns the sources and targets of the pairs that a glob matches.
func inputs(pairs []tablePair, glob string) (sources, targets []reconcile.Input) {
	for _, pair := range pairs {
		if pair.Matches(glob) {
			sources, targets = append(sources, pair.Source), append(targets, pair.Target)
		}
	}
	return sources, targets
}

// checkSettings fails if the settings name a column that none of the given tables has.
func checkSettings(ctx context.Context, given config.Pair, sources, targets []reconcile.Input) error {
	both := slices.Concat(sources, targets)
	for _, mask := range given.Masks() {
		if err := findColumn(ctx, mask, both, byAnyName); err != nil {
			return fmt.Errorf("mask: %w", err)
		}
	}
	for _, column := range given.Columns {
		if err := findColumn(ctx, column, both, byAnyName); err != nil {
			return fmt.Errorf("columns: %w", err)
		}
	}
	if given.Since.Column != "" {
		if err := findColumn(ctx, given.Since.Column, both, byAnyName); err != nil {
			return fmt.Errorf("since: %w", err)
		}
	}
	if given.Incremental != nil && given.Incremental.Column != "" {
		if err := findColumn(ctx, given.Incremental.Column, both, byAnyName); err != nil {
			return fmt.Errorf("incremental: %w", err)
		}
	}
	return checkRenames(ctx, given.Map, sources)
}

func checkRenames(ctx context.Context, renames map[string]string, tables []reconcile.Input) error {
	for _, from := range slices.Sorted(maps.Keys(renames)) {
		if err := findColumn(ctx, from, tables, byOwnName); err != nil {
			return fmt.Errorf("map: %w", err)
		}
	}
	return nil
}

// columnMatcher reports whether what the user wrote stands for a column of a table.
type columnMatcher func(wanted string, table reconcile.Input, column string) bool

func byOwnName(wanted string, _ reconcile.Input, column string) bool {
	return strings.EqualFold(wanted, column)
}

// byAnyName matches a glob against a column's own name, and against its new name if it is renamed.
func byAnyName(glob string, table reconcile.Input, column string) bool {
	for from, to := range table.Rename {
		if strings.EqualFold(from, column) && naming.Matches(glob, to) {
			return true
		}
	}
	return naming.Matches(glob, column)
}

// findColumn fails unless one of the tables has the wanted column, or there are no tables. A table that cannot be
// described does not count as having it.
func findColumn(ctx context.Context, wanted string, tables []reconcile.Input, matches columnMatcher) error {
	var seen []string
	var unreadable error
	for _, table := range tables {
		if table.Dataset == nil {
			continue
		}
		schema, err := table.Dataset.Describe(ctx)
		if !errors.Is(err, reconcile.ErrAbsent) {
			unreadable = cmp.Or(unreadable, err)
		}
		for _, column := range schema.Columns {
			if matches(wanted, table, column.Name) {
				return nil
			}
			seen = append(seen, column.Name)
		}
	}
	hint := naming.DidYouMean(wanted, seen)
	switch {
	case len(tables) == 0:
		return nil
	case unreadable != nil:
		return fmt.Errorf("no table that can be read has a column %q%s (%w)", wanted, hint, unreadable)
	default:
		return fmt.Errorf("no table has a column %q%s", wanted, hint)
	}
}
