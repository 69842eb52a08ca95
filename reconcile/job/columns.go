package job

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
	"github.com/reconcile/reconcile/reconcile/naming"
)

// checkColumns fails if a mask, a selected column or a rename fits none of the tables that it is for. The core
// lets each of many tables lack a column, so a misspelling would otherwise show the values that it was meant
// to hide, or leave a column uncompared.
func (s *session) checkColumns(ctx context.Context, source, target place, pairs []reconcile.Pair) error {
	sources, targets := inputs(pairs, "*")
	if err := checkSettings(ctx, s.job.Pair, sources, targets); err != nil {
		return err
	}
	if err := checkRenames(ctx, source.reading.Map, sources); err != nil {
		return config.Under("source", err)
	}
	if err := checkRenames(ctx, target.reading.Map, targets); err != nil {
		return config.Under("target", err)
	}
	for _, glob := range globsFirst(s.job.Overrides) {
		sources, targets := inputs(pairs, glob)
		if err := checkSettings(ctx, s.job.Overrides[glob], sources, targets); err != nil {
			return config.Under("overrides."+glob, err)
		}
	}
	return nil
}

// inputs returns the sides of the pairs whose name a glob matches.
func inputs(pairs []reconcile.Pair, glob string) (sources, targets []reconcile.Input) {
	for _, pair := range pairs {
		if naming.Matches(glob, pair.Name) {
			sources, targets = append(sources, pair.Source), append(targets, pair.Target)
		}
	}
	return sources, targets
}

func checkSettings(ctx context.Context, settings config.Pair, sources, targets []reconcile.Input) error {
	both := slices.Concat(sources, targets)
	for _, mask := range masks(settings) {
		if err := findColumn(ctx, mask, both, byAnyName); err != nil {
			return fmt.Errorf("mask: %w", err)
		}
	}
	for _, column := range settings.Columns {
		if err := findColumn(ctx, column, both, byAnyName); err != nil {
			return fmt.Errorf("columns: %w", err)
		}
	}
	if column := settings.Since.Column; column != "" {
		if err := findColumn(ctx, column, both, byAnyName); err != nil {
			return fmt.Errorf("since: %w", err)
		}
	}
	return checkRenames(ctx, settings.Map, sources)
}

func checkRenames(ctx context.Context, renames map[string]string, tables []reconcile.Input) error {
	for _, from := range slices.Sorted(maps.Keys(renames)) {
		if err := findColumn(ctx, from, tables, byOwnName); err != nil {
			return fmt.Errorf("map: %w", err)
		}
	}
	return nil
}

// masks returns the names and globs that the settings mask.
func masks(settings config.Pair) []string {
	unmasked := func(column string) bool { return !settings.Rules[column].Mask }
	return slices.DeleteFunc(globsFirst(settings.Rules), unmasked)
}

// columnMatcher reports whether what the user wrote stands for a column of a table.
type columnMatcher func(wanted string, table reconcile.Input, column string) bool

func byOwnName(wanted string, _ reconcile.Input, column string) bool {
	return strings.EqualFold(wanted, column)
}

// byAnyName takes a glob, and the name that a rename gives the column too.
func byAnyName(glob string, table reconcile.Input, column string) bool {
	for from, to := range table.Rename {
		if strings.EqualFold(from, column) && naming.Matches(glob, to) {
			return true
		}
	}
	return naming.Matches(glob, column)
}

// findColumn fails unless one of the tables, if there are any, is seen to have the column.
// A table that cannot be described proves nothing.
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
	switch hint := naming.DidYouMean(wanted, seen); {
	case len(tables) == 0:
		return nil
	case unreadable != nil:
		return fmt.Errorf("no table that can be read has a column %q%s (%w)", wanted, hint, unreadable)
	default:
		return fmt.Errorf("no table has a column %q%s", wanted, hint)
	}
}
