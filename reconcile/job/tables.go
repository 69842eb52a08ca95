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
	"github.com/reconcile/reconcile/reconcile/naming"
)

// tablePairs pairs the tables of two databases by name, in the order of the names.
func (s *session) tablePairs(ctx context.Context, source, target place, opts Options) ([]reconcile.Pair, error) {
	sources, targets, err := s.listings(ctx, source, target)
	if err != nil {
		return nil, err
	}
	inSource, inTarget := slices.Collect(maps.Keys(sources.tables)), slices.Collect(maps.Keys(targets.tables))
	partner := matchNames(inSource, inTarget)
	all := slices.Concat(inSource, without(inTarget, maps.Values(partner)))
	slices.Sort(all)
	for _, glob := range globsFirst(s.job.Overrides) {
		if err := mustMatch(glob, all); err != nil {
			return nil, config.Under("overrides", err)
		}
	}
	picked, err := pick(all, s.job.Tables)
	if err != nil {
		return nil, config.Under("tables", err)
	}

	pairs := make([]reconcile.Pair, len(picked))
	for i, name := range picked {
		source.table, target.table = sources.tables[name], targets.partnerOf(
			sources.tables[name],
			cmp.Or(partner[name], name),
		)
		pair, err := s.pair(source.withTable(cmp.Or(source.table.name, name)), target, settingsFor(s.job, name), opts)
		if err != nil {
			return nil, err
		}
		pair.Name, pair.OneOfMany = name, true
		if source.table.name == "" {
			pair.Source.Dataset = nil
		}
		pairs[i] = pair
	}
	s.leftOut, err = leftOut(ctx, sources, targets, without(all, slices.Values(picked)))
	if err != nil {
		return nil, err
	}
	if !namesEachTable(s.job.Tables) {
		s.unlisted = slices.Concat(sources.unlisted(ctx, "source"), targets.unlisted(ctx, "target"))
	}
	return pairs, s.checkColumns(ctx, source, target, pairs)
}

// leftOut names the views of both sides and the excluded tables, by kind and then by name.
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

// matchNames gives names their partners among others: the same name, else the
// only one left that differs in letter case alone.
func matchNames(names, others []string) map[string]string {
	partner := map[string]string{}
	for _, spell := range []func(string) string{strings.Clone, strings.ToLower} {
		free := groupBy(without(others, maps.Values(partner)), spell)
		for spelling, seekers := range groupBy(without(names, maps.Keys(partner)), spell) {
			if len(seekers) == 1 && len(free[spelling]) == 1 {
				partner[seekers[0]] = free[spelling][0]
			}
		}
	}
	return partner
}

func groupBy(names []string, spell func(string) string) map[string][]string {
	groups := map[string][]string{}
	for _, name := range names {
		groups[spell(name)] = append(groups[spell(name)], name)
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

// pick returns the names that some glob matches, or all if there are only
// !globs, less those that a !glob matches.
func pick(names, globs []string) ([]string, error) {
	if len(names) == 0 {
		return nil, errors.New("neither database has any")
	}
	var wanted, unwanted []string
	for _, glob := range globs {
		if excluded, negated := strings.CutPrefix(glob, "!"); negated {
			unwanted = append(unwanted, excluded)
			continue
		}
		if err := mustMatch(glob, names); err != nil {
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

// namesEachTable reports whether globs can pick no table but those that they spell out.
func namesEachTable(globs []string) bool {
	wanted := slices.DeleteFunc(slices.Clone(globs), func(glob string) bool { return strings.HasPrefix(glob, "!") })
	return len(wanted) > 0 && !slices.ContainsFunc(wanted, hasWildcard)
}

func hasWildcard(glob string) bool { return strings.ContainsAny(glob, "*?[") }

func mustMatch(glob string, names []string) error {
	if slices.ContainsFunc(names, func(name string) bool { return naming.Matches(glob, name) }) {
		return nil
	}
	return fmt.Errorf("%q matches no table%s", glob, naming.DidYouMean(glob, names))
}

// globsFirst orders the keys of a map so that plain names come last, and so win.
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
