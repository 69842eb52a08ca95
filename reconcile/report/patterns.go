package report

import (
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/display"
)

// statedPattern is a pattern as one line states it.
type statedPattern struct {
	reconcile.Pattern
	// everyRow is set if it holds for every row that both sides have, and says more than that.
	everyRow bool
}

// statePatterns folds a column's [drift.EveryRow] into another of its patterns that covers the same rows.
func statePatterns(patterns []reconcile.Pattern) (stated []statedPattern) {
	for _, p := range patterns {
		same := slices.IndexFunc(stated, func(s statedPattern) bool { return s.Column == p.Column && s.Rows == p.Rows })
		if p.Kind == drift.EveryRow && same >= 0 {
			stated[same].everyRow = true
		} else {
			stated = append(stated, statedPattern{Pattern: p})
		}
	}
	return stated
}

func (s statedPattern) String() string {
	rows := countOf(s.Rows, "row")
	if s.everyRow {
		rows = "every row (" + humanize.Comma(s.Rows) + ")"
	}
	return display.OneLine(s.Column + ", " + rows + ": " + s.Detail)
}

// PatternLines words a pair's patterns, in a line each.
func PatternLines(patterns []reconcile.Pattern) (lines []string) {
	for _, stated := range statePatterns(patterns) {
		lines = append(lines, stated.String())
	}
	return lines
}

// PatternLines has the lines for the pair's patterns. They may quote values.
func (p pair) PatternLines() []string { return PatternLines(p.PatternsWithValues()) }

// SharedPatterns has a line for each pattern that several pairs have, with the rows of them all.
func (r report) SharedPatterns() (lines []string) {
	var order []statedPattern
	names, rows := map[statedPattern][]string{}, map[statedPattern]int64{}
	for _, p := range r.Pairs {
		for _, found := range statePatterns(p.Patterns) {
			alike := found
			alike.Rows = 0
			if names[alike] == nil {
				order = append(order, alike)
			}
			names[alike], rows[alike] = append(names[alike], p.Title), rows[alike]+found.Rows
		}
	}
	for _, found := range order {
		if in := names[found]; len(in) > 1 {
			found.Rows = rows[found]
			lines = append(lines, found.String()+inPairs(in, len(r.Pairs)))
		}
	}
	return lines
}
