package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/naming"
)

// tablePairs pairs the tables of two databases by name, in the order of the names.
func (run *jobRun) tablePairs(
	ctx context.Context, source, target location, opts Options,
) ([]reconcile.Pair, error) {
	sources, targets, err := run.listings(ctx, source, target)
	if err != nil {
		return nil, err
	}
	inSource, inTarget := slices.Collect(maps.Keys(sources.tables)), slices.Collect(maps.Keys(targets.tables))
	partner := matchNames(inSource, inTarget)
	all := slices.Concat(inSource, without(inTarget, maps.Values(partner)))
	slices.Sort(all)
	for _, glob := range globsFirst(run.job.Overrides) {
		if err := checkGlobMatches(glob, all); err != nil {
			return nil, config.Under("overrides", err)
		}
	}
	picked, err := selectTables(all, run.job.Tables)
	if err != nil {
		return nil, config.Under("tables", err)
	}

	pairs := make([]reconcile.Pair, len(picked))
	for i, name := range picked {
		source.table = sources.tables[name]
		target.table = targets.partnerOf(source.table, cmp.Or(partner[name], name))
		namedSource := source.withTable(cmp.Or(source.table.name, name))
		pair, err := run.pair(namedSource, target, settingsFor(run.job, name), opts)
		if err != nil {
			return nil, err
		}
		pair.Name, pair.OneOfMany = name, true
		if source.table.name == "" {
			pair.Source.Dataset = nil
		}
		pairs[i] = pair
	}
	run.leftOut, err = leftOut(ctx, sources, targets, without(all, slices.Values(picked)))
	if err != nil {
		return nil, err
	}
	if !namesEachTable(run.job.Tables) {
		run.hiddenTables = slices.Concat(
			sources.hiddenTables(ctx, "source", spelling(run.job)),
			targets.hiddenTables(ctx, "target", spelling(run.job)),
		)
	}
	if err := run.checkExcludedPartitions(ctx, pairs); err != nil {
		return nil, config.Under("tables", err)
	}
	return pairs, run.checkColumns(ctx, source, target, pairs)
}

// leftOut lists what a comparison of whole databases does not cover: the views of both sides and the excluded
// tables. The list is sorted by kind and then by name.
func leftOut(ctx context.Context, sources, targets listing, excluded []string) ([]reconcile.Omission, error) {
	all, err := sources.views(ctx)
	if err != nil {
		return nil, fmt.Errorf("source: %w", err)
	}
	views, err := targets.views(ctx)
	if err != nil {
		return nil, fmt.Errorf("target: %w", err)
	}
	for _, view := range views {
		// A table of the source is compared with the target's view of the same name.
		if _, paired := sources.tables[view.Name]; !paired {
			all = append(all, view)
		}
	}
	for _, name := range excluded {
		all = append(all, reconcile.Omission{Name: name, Kind: "excluded table"})
	}
	slices.SortFunc(all, func(a, b reconcile.Omission) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	return slices.Compact(all), nil
}

// matchNames maps each of names to its partner in others. Identical names are matched first. The rest are matched
// ignoring letter case, where that is unambiguous.
func matchNames(names, others []string) map[string]string {
	partner := map[string]string{}
	for _, normalize := range []func(string) string{strings.Clone, strings.ToLower} {
		unmatched := groupBy(without(others, maps.Values(partner)), normalize)
		for normalized, candidates := range groupBy(without(names, maps.Keys(partner)), normalize) {
			if len(candidates) == 1 && len(unmatched[normalized]) == 1 {
				partner[candidates[0]] = unmatched[normalized][0]
			}
		}
	}
	return partner
}

func groupBy(names []string, normalize func(string) string) map[string][]string {
	groups := map[string][]string{}
	for _, name := range names {
		groups[normalize(name)] = append(groups[normalize(name)], name)
	}
	return groups
}

func without(names []string, taken iter.Seq[string]) []string {
	sorted := slices.Sorted(taken)
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, found := slices.BinarySearch(sorted, name)
		return found
	})
}

// selectTables returns the names that match one of the globs and none of the negated globs, which start with "!". If
// no glob is a plain one, it starts from all the names.
func selectTables(names, globs []string) ([]string, error) {
	if len(names) == 0 {
		return nil, errors.New("neither database has any")
	}
	var wanted, unwanted []string
	for _, glob := range globs {
		if excluded, negated := strings.CutPrefix(glob, "!"); negated {
			unwanted = append(unwanted, excluded)
			continue
		}
		if err := checkGlobMatches(glob, names); err != nil {
			return nil, err
		}
		wanted = append(wanted, glob)
	}
	picked := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		matchesName := func(glob string) bool { return naming.Matches(glob, name) }
		return wanted != nil && !slices.ContainsFunc(wanted, matchesName) || slices.ContainsFunc(unwanted, matchesName)
	})
	if len(picked) == 0 {
		return nil, fmt.Errorf("%s leaves no table", strings.Join(globs, ","))
	}
	return picked, nil
}

// namesEachTable reports whether the globs are an explicit list of tables, with no wildcard in those that select.
func namesEachTable(globs []string) bool {
	wanted := slices.DeleteFunc(slices.Clone(globs), func(glob string) bool { return strings.HasPrefix(glob, "!") })
	return len(wanted) > 0 && !slices.ContainsFunc(wanted, hasWildcard)
}

func hasWildcard(glob string) bool { return strings.ContainsAny(glob, "*?[") }

func checkGlobMatches(glob string, names []string) error {
	if slices.ContainsFunc(names, func(name string) bool { return naming.Matches(glob, name) }) {
		return nil
	}
	return fmt.Errorf("%q matches no table%s", glob, naming.DidYouMean(glob, names))
}

// globsFirst returns the keys of a map, with globs before plain names. Applying them in that order lets a plain name
// override a glob.
func globsFirst[V any](byGlob map[string]V) []string {
	var globs, plain []string
	for _, key := range slices.Sorted(maps.Keys(byGlob)) {
		if hasWildcard(key) {
			globs = append(globs, key)
		} else {
			plain = append(plain, key)
		}
	}
	return append(globs, plain...)
}

// checkExcludedPartitions refuses to write if a !glob matches a partition of a paired table. The partition's rows are
// that table's too, so they would be written although they were asked to be left out.
func (run *jobRun) checkExcludedPartitions(ctx context.Context, pairs []reconcile.Pair) error {
	for _, glob := range run.job.Tables {
		excluded, negated := strings.CutPrefix(glob, "!")
		if !negated || run.job.Write == nil {
			continue
		}
		for _, pair := range pairs {
			for _, partition := range slices.Concat(partitions(ctx, pair.Source), partitions(ctx, pair.Target)) {
				if naming.Matches(excluded, partition.Name) {
					return fmt.Errorf("%q matches %s, whose rows are those of the partitioned table %s: "+
						"leave out that table too, or filter its rows", glob, partition.Name, pair.Name)
				}
			}
		}
	}
	return nil
}

// partitions returns none for a table that cannot be described, since its pair reports that.
func partitions(ctx context.Context, in reconcile.Input) []dataset.Descendant {
	if in.Dataset == nil {
		return nil
	}
	schema, err := in.Dataset.Describe(ctx)
	if err != nil || schema.Inherited {
		return nil
	}
	return schema.Descendants
}
