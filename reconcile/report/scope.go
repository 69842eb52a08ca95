package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/reconcile/reconcile/reconcile"
)

// The words for what a verdict does not cover.

// Scope has a line for each thing that a pair's options kept out of its comparison.
func Scope(s reconcile.Summary) []string { return append(rowScope(s), columnScope(s)...) }

func rowScope(s reconcile.Summary) (lines []string) {
	if w := s.Since; w != nil {
		lines = append(lines, fmt.Sprintf("compared only the keys of recent rows, whose %s is at or after %s UTC",
			w.Column, w.Cutoff.UTC().Format(time.DateTime)))
	}
	if len(s.LeftOut.Filtered) > 0 {
		lines = append(lines, "left out the rows outside a filter on: "+shortNames(s.LeftOut.Filtered))
	}
	return lines
}

func columnScope(s reconcile.Summary) []string {
	if len(s.LeftOut.Columns) == 0 {
		return nil
	}
	return []string{leftOut("column", s.LeftOut.Columns)}
}

// SharedScope is [Scope] for many pairs. It gives a line once, with the pairs that it holds for.
func SharedScope(pairs []reconcile.Summary) []string {
	return append(shared(pairs, rowScope), shared(pairs, columnScope)...)
}

func shared(pairs []reconcile.Summary, scope func(reconcile.Summary) []string) (lines []string) {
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
		if len(names[line]) == len(pairs) {
			lines[i] += " (in every pair)"
		} else {
			lines[i] += " (in " + shortNames(names[line]) + ")"
		}
	}
	if more := len(lines) - mostListed; more > 0 {
		return append(lines[:mostListed], fmt.Sprintf("and %d more like these, which --format json lists", more))
	}
	return lines
}

// WithoutRows has a line that names the pairs in which no row was compared, if there are any.
func WithoutRows(pairs []reconcile.Summary) []string {
	return shared(pairs, func(s reconcile.Summary) []string {
		if comparedNothing(s) {
			return []string{noRowCompared}
		}
		return nil
	})
}

// Omissions has a line for each kind of thing that was left out of whole databases.
func Omissions(omissions []reconcile.Omission) (lines []string) {
	byKind := map[string][]string{}
	for _, o := range omissions {
		byKind[o.Kind] = append(byKind[o.Kind], o.Name)
	}
	for _, kind := range slices.Sorted(maps.Keys(byKind)) {
		lines = append(lines, leftOut(kind, byKind[kind]))
	}
	return lines
}

func leftOut(noun string, names []string) string {
	return "left out " + counted(int64(len(names)), noun) + ": " + shortNames(names)
}

// shortNames lists the first names, and counts the others.
func shortNames(names []string) string {
	if more := len(names) - mostListed; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:mostListed], ", "), more)
	}
	return strings.Join(names, ", ")
}

// Note says in one short line, and with no names, what a run's status does not tell. It is empty if that is nothing.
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
			parts = append(parts, words+" in "+counted(int64(n), "pair"))
		}
	}
	note(driftNotCounted, func(s reconcile.Summary) bool { return s.NotCounted.Total() > 0 })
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
