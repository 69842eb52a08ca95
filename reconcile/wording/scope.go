package wording

import (
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/reconcile/reconcile/reconcile"
)

// Scope returns a line for each option that kept rows or columns out of a pair's comparison, and for each side
// that replication writes to. It also says if the structure was compared, and which names were paired loosely.
func Scope(s reconcile.Summary) []string {
	return slices.Concat(rowScope(s), columnScope(s), structureScope(s), looseNames(s))
}

func rowScope(s reconcile.Summary) []string {
	lines := coverage(s.Coverage)
	w := s.Since
	if w != nil {
		lines = append(lines, fmt.Sprintf("compared only the keys of recent rows, whose %s is at or after %s",
			w.Column, InUTC(w.Cutoff)))
	}
	if len(s.LeftOut.Filtered) > 0 {
		lines = append(lines, "left out the rows outside a filter on: "+ShortNames(s.LeftOut.Filtered))
	}
	if len(s.LeftOut.Constants) > 0 {
		lines = append(lines,
			"compared only the target's rows that have the source's constant in: "+ShortNames(s.LeftOut.Constants))
	}
	for _, follower := range s.Replication {
		line := "the " + follower.Side + " is a " + follower.Role
		if follower.FollowsOther {
			line += " of the other side"
		}
		lines = append(lines, line)
	}
	return lines
}

func coverage(c reconcile.Coverage) (lines []string) {
	switch {
	case c.Scope == reconcile.ScopeKeys:
		lines = append(lines, "compared only which keys exist")
	case c.WhyFull != "":
		lines = append(lines, "compared in full: "+c.WhyFull)
	case c.Scope == reconcile.ScopeIncremental && c.ChangeColumn == "":
		lines = append(lines, "incremental, by row versions; the last full run began at "+InUTC(c.LastFull))
	case c.Scope == reconcile.ScopeIncremental:
		lines = append(lines, fmt.Sprintf("incremental, by %s, which shows no delete, and no insert or edit "+
			"that gave it no newer value; "+
			"the last full run began at %s", c.ChangeColumn, InUTC(c.LastFull)))
	}
	if c.Unfinished {
		return append(lines, "stopped before the end of the pass, which began at "+InUTC(c.PassBegan))
	} else if !c.PassBegan.IsZero() {
		return append(lines, "resumed a pass that began at "+InUTC(c.PassBegan))
	}
	return lines
}

func columnScope(s reconcile.Summary) []string {
	if len(s.LeftOut.Columns) == 0 {
		return nil
	}
	return []string{leftOut("column", s.LeftOut.Columns)}
}

// SharedScope is [Scope] for several pairs.
// It returns each distinct line once, with the names of the pairs that it applies to.
func SharedScope(pairs []reconcile.Summary) []string {
	lines := slices.Concat(groupScopeLines(pairs, rowScope), groupScopeLines(pairs, columnScope),
		groupScopeLines(pairs, structureScope), looseNames(pairs...))
	if len(pairs) > 1 {
		lines = append(lines, structureOverview(pairs)...)
	}
	return lines
}

func groupScopeLines(pairs []reconcile.Summary, scope func(reconcile.Summary) []string) (lines []string) {
	names := map[string][]string{}
	for _, s := range pairs {
		for _, line := range scope(s) {
			if names[line] == nil {
				lines = append(lines, line)
			}
			names[line] = append(names[line], s.Name)
		}
	}
	if len(pairs) == 1 {
		return lines
	}
	for i, line := range lines {
		lines[i] += InPairs(names[line], len(pairs))
	}
	more := len(lines) - MaxListed
	if more > 0 {
		return append(lines[:MaxListed], fmt.Sprintf("and %d more like these, which --format json lists", more))
	}
	return lines
}

// WithoutRows has a line that names the pairs in which no row was compared, if there are any.
func WithoutRows(pairs []reconcile.Summary) []string {
	return groupScopeLines(pairs, func(s reconcile.Summary) []string {
		if comparedNothing(s) {
			return []string{noRowCompared}
		}
		return nil
	})
}

// Omissions has a line for each kind of thing that was left out of whole databases.
func Omissions(omissions []reconcile.Omission) (lines []string) {
	for kind, names := range OmissionsByKind(omissions) {
		lines = append(lines, leftOut(kind, names))
	}
	return lines
}

// OmissionsByKind yields the names of each kind, in the order of the kinds.
func OmissionsByKind(omissions []reconcile.Omission) iter.Seq2[string, []string] {
	byKind := map[string][]string{}
	for _, o := range omissions {
		byKind[o.Kind] = append(byKind[o.Kind], o.Name)
	}
	return func(yield func(string, []string) bool) {
		for _, kind := range slices.Sorted(maps.Keys(byKind)) {
			if !yield(kind, byKind[kind]) {
				return
			}
		}
	}
}

func leftOut(noun string, names []string) string {
	return "left out " + Count(int64(len(names)), noun) + ": " + ShortNames(names)
}
