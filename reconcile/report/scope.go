package report

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/reconcile/reconcile/reconcile"
)

// This file words what a verdict does not cover.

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
			w.Column, inUTC(w.Cutoff)))
	}
	if len(s.LeftOut.Filtered) > 0 {
		lines = append(lines, "left out the rows outside a filter on: "+shortNames(s.LeftOut.Filtered))
	}
	if len(s.LeftOut.Constants) > 0 {
		lines = append(lines,
			"compared only the target's rows that have the source's constant in: "+shortNames(s.LeftOut.Constants))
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
		lines = append(lines, "incremental, by row versions; the last full run began at "+inUTC(c.LastFull))
	case c.Scope == reconcile.ScopeIncremental:
		lines = append(lines, fmt.Sprintf("incremental, by %s, which shows no delete and no edit that left it alone; "+
			"the last full run began at %s", c.ChangeColumn, inUTC(c.LastFull)))
	}
	if c.Unfinished {
		return append(lines, "stopped before the end of the pass, which began at "+inUTC(c.PassBegan))
	} else if !c.PassBegan.IsZero() {
		return append(lines, "resumed a pass that began at "+inUTC(c.PassBegan))
	}
	return lines
}

func inUTC(t time.Time) string { return t.UTC().Format(time.DateTime) + " UTC" }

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
		lines[i] += inPairs(names[line], len(pairs))
	}
	more := len(lines) - maxListed
	if more > 0 {
		return append(lines[:maxListed], fmt.Sprintf("and %d more like these, which --format json lists", more))
	}
	return lines
}

// inPairs names the pairs that a line applies to.
func inPairs(names []string, pairs int) string {
	if len(names) == pairs {
		return " (in every pair)"
	}
	return " (in " + shortNames(names) + ")"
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
	for kind, names := range omissionsByKind(omissions) {
		lines = append(lines, leftOut(kind, names))
	}
	return lines
}

// omissionsByKind yields the names of each kind, in the order of the kinds.
func omissionsByKind(omissions []reconcile.Omission) iter.Seq2[string, []string] {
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
	return "left out " + countOf(int64(len(names)), noun) + ": " + shortNames(names)
}

// shortNames lists the first names, and counts the others.
func shortNames(names []string) string {
	more := len(names) - maxListed
	if more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxListed], ", "), more)
	}
	return strings.Join(names, ", ")
}

// Note returns one short line on what a run's status does not show, such as that rows were filtered. It holds no
// table or column names, and is empty if there is nothing to say.
func Note(result *reconcile.Result) string {
	var parts []string
	note := func(words string, holds func(reconcile.Summary) bool) {
		var n int
		for _, p := range result.Pairs {
			if holds(p.Summary) {
				n++
			}
		}
		if n == len(result.Pairs) && n > 0 {
			parts = append(parts, words)
		} else if n > 0 {
			parts = append(parts, words+" in "+countOf(int64(n), "pair"))
		}
	}
	note(driftNotCounted, func(s reconcile.Summary) bool { return uncountedDrift(s) > 0 })
	note("rows in flight", func(s reconcile.Summary) bool { return s.Counts.InFlight > 0 })
	note("unfinished", func(s reconcile.Summary) bool { return s.Unfinished })
	note("incremental", func(s reconcile.Summary) bool { return s.Scope == reconcile.ScopeIncremental })
	note("only keys", func(s reconcile.Summary) bool { return s.Scope == reconcile.ScopeKeys })
	note("drift after the writes", func(s reconcile.Summary) bool {
		return s.CountsAfter != nil && differing(*s.CountsAfter) > 0
	})
	note(noRowCompared, comparedNothing)
	note("only recent rows", func(s reconcile.Summary) bool { return s.Since != nil })
	note("rows filtered", func(s reconcile.Summary) bool { return len(s.LeftOut.Filtered) > 0 })
	note("columns left out", func(s reconcile.Summary) bool { return len(s.LeftOut.Columns) > 0 })
	if len(result.LeftOut) > 0 {
		parts = append(parts, "views or tables left out")
	}
	return strings.Join(parts, "; ")
}
