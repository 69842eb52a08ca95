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
	all, err := pairNames(run.job, sources, targets)
	if err != nil {
		return nil, err
	}
	for _, glob := range globsFirst(run.job.Overrides) {
		if err := checkGlobMatches(glob, all); err != nil {
			return nil, config.Under("overrides", err)
		}
	}
	picked, excluded, err := selectTables(all, run.job.Tables)
	if err != nil {
		return nil, config.Under("tables", err)
	}
	pairs := make([]tablePair, len(picked))
	for i, names := range picked {
		source.table = sources.tables[names.source]
		target.table = targets.partnerOf(source.table, names)
		if pairs[i], err = run.tablePair(source, target, names, opts); err != nil {
			return nil, err
		}
	}
	if err := run.checkColumns(ctx, source, target, pairs); err != nil {
		return nil, err
	}
	if opts.Tables != nil {
		var others []string
		if picked, others, err = selectTables(picked, opts.Tables); err != nil {
			return nil, fmt.Errorf("among the job's tables, %w", err)
		}
		pairs = slices.DeleteFunc(pairs, func(pair tablePair) bool { return slices.Contains(others, pair.Name) })
		excluded = append(excluded, others...)
	}
	if err := run.checkExcludedPartitions(ctx, pairs, slices.Concat(run.job.Tables, opts.Tables)); err != nil {
		return nil, config.Under("tables", err)
	}
	run.leftOut, err = leftOut(ctx, sources, targets, excluded)
	if err != nil {
		return nil, err
	}
	if !namesEachTable(run.job.Tables) && !namesEachTable(opts.Tables) {
		run.failed = slices.Concat(
			sources.hiddenTables(ctx, "source", spelling(run.job)),
			targets.hiddenTables(ctx, "target", spelling(run.job)),
		)
	}
	advice, err := run.suggestPartners(ctx, sources, targets, all, picked)
	return run.unambiguous(pairs, advice), err
}

// unambiguous returns the pairs to compare, with the advice for their source's table. It records the others as failed.
func (run *jobRun) unambiguous(pairs []tablePair, advice map[string]string) (compared []reconcile.Pair) {
	for _, pair := range pairs {
		if err := pair.check(run.job); err != nil {
			run.failed = append(run.failed, Failed(pair.Name, err).Pairs...)
			continue
		}
		pair.Advice = advice[pair.source]
		compared = append(compared, pair.Pair)
	}
	return compared
}

// tablePair is a pair of whole databases, with the names that its tables answer to.
type tablePair struct {
	reconcile.Pair
	namePair
}

func (run *jobRun) tablePair(source, target location, names namePair, opts Options) (tablePair, error) {
	source = source.withTable(cmp.Or(source.table.name, names.target))
	pair, err := run.pair(source, target, settingsFor(run.job, names.names...), opts)
	pair.Name, pair.OneOfMany, pair.PairedLoosely = names.name(), true, names.isLoose()
	if names.source == "" {
		pair.Source.Dataset = nil
	}
	return tablePair{pair, names}, err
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
	return sortOmissions(all), nil
}

// sortOmissions sorts a list by kind and then by name, and drops what repeats.
func sortOmissions(all []reconcile.Omission) []reconcile.Omission {
	slices.SortFunc(all, func(a, b reconcile.Omission) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	return slices.Compact(all)
}

// selectTables picks the tables that match one of the globs and none of the negated globs, which start with "!". If no
// glob is a plain one, it starts from all the tables. It also returns the names of the others.
func selectTables(all []namePair, globs []string) (picked []namePair, excluded []string, err error) {
	if len(all) == 0 {
		return nil, nil, errors.New("neither database has any")
	}
	var wanted, unwanted []string
	for _, glob := range globs {
		if pattern, negated := strings.CutPrefix(glob, "!"); negated {
			unwanted = append(unwanted, pattern)
			continue
		}
		if err := checkGlobMatches(glob, all); err != nil {
			return nil, nil, err
		}
		wanted = append(wanted, glob)
	}
	for _, p := range all {
		if wanted != nil && !slices.ContainsFunc(wanted, p.matches) || slices.ContainsFunc(unwanted, p.matches) {
			excluded = append(excluded, p.name())
		} else {
			picked = append(picked, p)
		}
	}
	if len(picked) == 0 {
		return nil, nil, fmt.Errorf("%s leaves no table", strings.Join(globs, ","))
	}
	return picked, excluded, nil
}

// namesEachTable reports whether the globs are an explicit list of tables, with no wildcard in those that select.
func namesEachTable(globs []string) bool {
	wanted := slices.DeleteFunc(slices.Clone(globs), func(glob string) bool { return strings.HasPrefix(glob, "!") })
	return len(wanted) > 0 && !slices.ContainsFunc(wanted, hasWildcard)
}

func hasWildcard(glob string) bool { return strings.ContainsAny(glob, "*?[") }

func checkGlobMatches(glob string, all []namePair) error {
	var names []string
	for _, p := range all {
		if p.matches(glob) {
			return nil
		}
		names = append(names, p.names...)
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
func (run *jobRun) checkExcludedPartitions(ctx context.Context, pairs []tablePair, globs []string) error {
	for _, glob := range globs {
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
