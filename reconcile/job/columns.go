package job

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/reconcile/reconcile/reconcile"
)

// checkMasks fails if a mask matches no column in any of the tables that it is
// for. The core lets each of many tables lack a column, so a misspelt mask
// would otherwise show the values that it was meant to hide.
func checkMasks(ctx context.Context, pairs []reconcile.Pair) error {
	tables := map[string][]reconcile.Input{}
	for _, pair := range pairs {
		for _, rule := range pair.Rules {
			if rule.Mask {
				tables[rule.Column] = append(tables[rule.Column], pair.Source, pair.Target)
			}
		}
	}
	for _, mask := range globsFirst(tables) {
		if found, columns := findColumn(ctx, mask, tables[mask]); !found {
			return fmt.Errorf("mask: no table has a column %q%s", mask, reconcile.DidYouMean(mask, columns))
		}
	}
	return nil
}

// findColumn also returns the columns that it looked at. A table that cannot
// be described may be the one, and is left for its pair to report.
func findColumn(ctx context.Context, glob string, tables []reconcile.Input) (found bool, seen []string) {
	for _, table := range tables {
		if table.Dataset == nil {
			continue
		}
		schema, err := table.Dataset.Describe(ctx)
		if err != nil && !errors.Is(err, reconcile.ErrAbsent) {
			return true, seen
		}
		names := slices.Collect(maps.Values(table.Rename))
		for _, column := range schema.Columns {
			names = append(names, column.Name)
		}
		if slices.ContainsFunc(names, func(name string) bool { return reconcile.Matches(glob, name) }) {
			return true, seen
		}
		seen = append(seen, names...)
	}
	return false, seen
}
