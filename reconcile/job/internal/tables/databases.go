package tables

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/job/internal/address"
	"github.com/reconcile/reconcile/reconcile/job/internal/open"
	"github.com/reconcile/reconcile/reconcile/job/internal/settings"
	"github.com/reconcile/reconcile/reconcile/naming"
)

// Finder finds the tables of one job, or of one of its members.
type Finder struct {
	Pools *open.Pools
	Job   *config.Job
}

// Pairing is the tables of two whole databases, as a job pairs them.
type Pairing struct {
	// Pairs is in the order of the names.
	Pairs []reconcile.Pair
	// LeftOut lists the views and tables that are not compared.
	LeftOut []reconcile.Omission
	// Failures has each table whose name is ambiguous, and each side whose account may not see all of its tables.
	Failures []Failure
}

// Failure is something of a job that cannot be compared, and why.
type Failure struct {
	Name string
	Err  error
}

// OpenPair opens two tables, to be compared under some settings.
type OpenPair func(source, target address.Location, given config.Pair) (reconcile.Pair, error)

// tablePair is a pair of whole databases, with the names that its tables answer to.
type tablePair struct {
	reconcile.Pair
	namePair
}

// PairAll pairs the tables of two whole databases. only, if set, picks among the job's tables by glob.
func (f Finder) PairAll(
	ctx context.Context, source, target address.Location, only []string, openPair OpenPair,
) (p Pairing, err error) {
	sources, targets, err := f.listings(ctx, source, target)
	if err != nil {
		return p, err
	}
	all, err := pairNames(f.Job, sources, targets)
	if err != nil {
		return p, err
	}
	picked, excluded, err := f.pick(all)
	if err != nil {
		return p, err
	}
	pairs := make([]tablePair, len(picked))
	for i, names := range picked {
		source.Table = sources.tables[names.source]
		target.Table = targets.partnerOf(source.Table, names)
		if pairs[i], err = f.open(source, target, names, openPair); err != nil {
			return p, err
		}
	}
	if err := f.checkColumns(ctx, source, target, pairs); err != nil {
		return p, err
	}
	pairs, others, err := naming.Pick(pairs, only, "table")
	if err != nil {
		return p, fmt.Errorf("among the job's tables, %w", err)
	}
	for _, pair := range others {
		excluded = append(excluded, pair.namePair)
	}
	if err := f.checkExcludedPartitions(ctx, pairs, slices.Concat(f.Job.Tables, only)); err != nil {
		return p, config.Under("tables", err)
	}
	if p.LeftOut, err = leftOut(ctx, sources, targets, excluded); err != nil {
		return p, err
	}
	if !namesEachTable(f.Job.Tables) && !namesEachTable(only) {
		p.Failures = slices.Concat(
			sources.hiddenTables(ctx, "source", settings.Spelling(f.Job)),
			targets.hiddenTables(ctx, "target", settings.Spelling(f.Job)),
		)
	}
	advice, err := f.suggestPartners(ctx, sources, targets, all, pairs)
	for _, pair := range pairs {
		pair.Advice = advice[pair.source]
		if ambiguity := pair.check(f.Job); ambiguity != nil {
			p.Failures = append(p.Failures, Failure{pair.Name, ambiguity})
		} else {
			p.Pairs = append(p.Pairs, pair.Pair)
		}
	}
	return p, err
}

// pick divides the tables into those that the job compares and the others. It fails for a glob that matches none.
func (f Finder) pick(all []namePair) (picked, excluded []namePair, err error) {
	for _, glob := range naming.GlobsFirst(f.Job.Overrides) {
		if err := naming.CheckGlob(all, glob, "table"); err != nil {
			return nil, nil, config.Under("overrides", err)
		}
	}
	if len(all) == 0 {
		return nil, nil, config.Under("tables", errors.New("neither database has any"))
	}
	picked, excluded, err = naming.Pick(all, f.Job.Tables, "table")
	return picked, excluded, config.Under("tables", err)
}

func (f Finder) open(source, target address.Location, names namePair, openPair OpenPair) (tablePair, error) {
	source = source.WithTable(cmp.Or(source.Table.Name, names.target))
	pair, err := openPair(source, target, f.Job.SettingsFor(names.names...))
	pair.Name, pair.OneOfMany, pair.PairedLoosely = names.name(), true, names.isLoose()
	if names.source == "" {
		pair.Source.Dataset = nil
	}
	return tablePair{pair, names}, err
}

// leftOut lists what a comparison of whole databases does not cover: the views of both sides and the excluded
// tables. The list is sorted by kind and then by name.
func leftOut(ctx context.Context, sources, targets listing, excluded []namePair) ([]reconcile.Omission, error) {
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
	for _, p := range excluded {
		all = append(all, reconcile.Omission{Name: p.name(), Kind: "excluded table"})
	}
	return SortOmissions(all), nil
}

// SortOmissions sorts a list by kind and then by name, and drops what repeats.
func SortOmissions(all []reconcile.Omission) []reconcile.Omission {
	slices.SortFunc(all, func(a, b reconcile.Omission) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	return slices.Compact(all)
}

// namesEachTable reports whether the globs are an explicit list of tables, with no wildcard in those that select.
func namesEachTable(globs []string) bool {
	wanted, _ := naming.SplitGlobs(globs)
	return len(wanted) > 0 && !slices.ContainsFunc(wanted, naming.HasWildcard)
}

// checkExcludedPartitions refuses to write if a !glob matches a partition of a paired table. The partition's rows are
// that table's too, so they would be written although they were asked to be left out.
func (f Finder) checkExcludedPartitions(ctx context.Context, pairs []tablePair, globs []string) error {
	if !f.Job.Writes() {
		return nil
	}
	_, unwanted := naming.SplitGlobs(globs)
	for _, excluded := range unwanted {
		for _, pair := range pairs {
			for _, partition := range slices.Concat(partitions(ctx, pair.Source), partitions(ctx, pair.Target)) {
				if naming.Matches(excluded, partition.Name) {
					return fmt.Errorf("%q matches %s, whose rows are those of the partitioned table %s: "+
						"leave out that table too, or filter its rows", "!"+excluded, partition.Name, pair.Name)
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
