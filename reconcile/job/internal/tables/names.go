package tables

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile/job/internal/settings"
	"github.com/reconcile/reconcile/reconcile/naming"
	"github.com/reconcile/reconcile/reconcile/option"
)

// namePair is a table of the source and its partner in the target, by the keys of their listings.
type namePair struct {
	// source or target is empty where that side has no such table.
	source, target string
	// wanted is the name that the source's table looks for: its own, unless map_tables gives another.
	wanted string
	// names has what globs and overrides match. The first names the pair in results.
	names []string
	// rivals has the target's tables that fit wanted equally well, so that none of them was paired with it.
	rivals []string
	// displacedBy is the source's table that map_tables has given this table's name.
	displacedBy string
}

func (p namePair) name() string { return p.names[0] }

func (p namePair) isPaired() bool { return p.source != "" && p.target != "" }

func (p namePair) isLoose() bool { return p.isPaired() && naming.IsLoose(p.wanted, p.target) }

func (p namePair) Names() []string { return p.names }

// Matches reports whether a glob matches the table in either side's spelling.
func (p namePair) Matches(glob string) bool { return naming.MatchesAny(glob, p.names) }

// pairNames pairs the tables of two listings, and sorts the pairs by name. Every table is in one pair.
func pairNames(job *config.Job, sources, targets listing) ([]namePair, error) {
	sourceOf, err := mapTables(job.MapTables, sources, targets)
	if err != nil {
		return nil, config.Under("map_tables", err)
	}
	var pairs []namePair
	mapped := slices.Collect(maps.Values(sourceOf))
	for _, name := range sources.keys() {
		switch other, taken := sourceOf[name]; {
		case slices.Contains(mapped, name):
		case taken:
			pairs = append(pairs, namePair{source: name, wanted: name, names: []string{name}, displacedBy: other})
		default:
			sourceOf[name] = name
		}
	}
	wanted := slices.Sorted(maps.Keys(sourceOf))
	partner := naming.Pair(wanted, targets.keys(), pairsLoosely(job))
	_, targetOnly := naming.Unpaired(wanted, targets.keys(), partner)
	rivals := map[string][]string{}
	for _, name := range targetOnly {
		label := name
		if sources.has(name) {
			label += " (target)" // The source's table of this name is paired with another.
		}
		pairs = append(pairs, namePair{target: name, names: []string{label}})
		if pairsLoosely(job) {
			rivals[naming.Loose(name)] = append(rivals[naming.Loose(name)], name)
		}
	}
	for _, name := range wanted {
		p := namePair{source: sourceOf[name], target: partner[name], wanted: name, names: []string{sourceOf[name]}}
		if p.target == "" {
			p.rivals = rivals[naming.Loose(name)]
		}
		if other := cmp.Or(p.target, name); !sources.has(other) {
			p.names = append(p.names, other)
		}
		pairs = append(pairs, p)
	}
	slices.SortFunc(pairs, func(a, b namePair) int { return cmp.Compare(a.name(), b.name()) })
	return pairs, nil
}

func pairsLoosely(job *config.Job) bool {
	return option.NameMatch(job.MatchNames) != option.MatchStrict
}

// mapTables checks the job's renames, and returns the source's table for each new name.
func mapTables(renames map[string]string, sources, targets listing) (map[string]string, error) {
	sourceOf, keys := map[string]string{}, sources.keys()
	for _, from := range slices.Sorted(maps.Keys(renames)) {
		i, to := naming.Find(keys, sources.keyOf(from)), targets.keyOf(renames[from])
		switch {
		case i < 0:
			return nil, fmt.Errorf("the source has no table %q%s", from, naming.DidYouMean(from, keys))
		case to == "":
			return nil, fmt.Errorf("%q needs the name of the target's table", from)
		case sourceOf[to] != "":
			return nil, fmt.Errorf("both %q and %q would be paired with %q", sourceOf[to], keys[i], to)
		case slices.Contains(slices.Collect(maps.Values(sourceOf)), keys[i]):
			return nil, fmt.Errorf("%q is given twice", keys[i])
		}
		sourceOf[to] = keys[i]
	}
	return sourceOf, nil
}

// check fails if the source's table has no partner because the names are ambiguous, and the job would go on to
// compare it with another table's partner, or to create a twin of a table that the target has.
func (p namePair) check(job *config.Job) error {
	switch {
	case p.displacedBy != "":
		return settings.Spelling(job).Errorf("the target's %q is paired with %q by --map-table: "+
			"give the source's %[1]q another partner too, or leave it out with --tables", p.source, p.displacedBy)
	case p.rivals != nil && job.SettingsFor(p.names...).Write != nil:
		return fmt.Errorf("no table was created, as %s", p.describeRivals(settings.Spelling(job)))
	}
	return nil
}

func (p namePair) describeRivals(spelt option.Spelling) string {
	return fmt.Sprintf(spelt.Text("the names are ambiguous: %s may be the target's %s; "+
		"say which tables pair, as with --map-table %s=%s"),
		p.source, strings.Join(p.rivals, " or "), p.source, p.rivals[0])
}
