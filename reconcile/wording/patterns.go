package wording

import (
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/display"
)

// Patterns words a pair's patterns, in a line each.
func Patterns(s reconcile.Summary) (lines []string) {
	for _, p := range s.Patterns {
		lines = append(lines, statePattern(p, s).String())
	}
	return lines
}

// SharedPatterns has a line for each pattern that several pairs have, with the rows of them all.
func SharedPatterns(pairs []reconcile.Summary) (lines []string) {
	var order []statedPattern
	names, rows := map[statedPattern][]string{}, map[statedPattern]int64{}
	for _, s := range pairs {
		for _, p := range s.Patterns {
			alike := statePattern(p, s)
			alike.Rows = 0
			if names[alike] == nil {
				order = append(order, alike)
			}
			names[alike], rows[alike] = append(names[alike], s.Name), rows[alike]+p.Rows
		}
	}
	for _, found := range order {
		if in := names[found]; len(in) > 1 {
			found.Rows = rows[found]
			lines = append(lines, found.String()+InPairs(in, len(pairs)))
		}
	}
	return lines
}

// statedPattern is a pattern as one line states it.
type statedPattern struct {
	reconcile.Pattern
	// everyRow is set if it holds for every row that both sides have, and its detail does not say so.
	everyRow bool
}

func statePattern(p reconcile.Pattern, s reconcile.Summary) statedPattern {
	ofValues := !slices.Contains([]drift.PatternKind{drift.EveryRow, drift.Tail, drift.Head, drift.Gap}, p.Kind)
	comparedAll := !s.Unfinished && s.ChangeColumn == ""
	matched := s.Counts.Equal + s.Counts.Changed + s.Counts.InFlight + s.Counts.Accepted
	return statedPattern{p, ofValues && comparedAll && p.Rows == matched && matched > 2}
}

func (s statedPattern) String() string {
	rows := Count(s.Rows, "row")
	if s.everyRow {
		rows = "every row (" + humanize.Comma(s.Rows) + ")"
	}
	return display.OneLine(s.Column + ", " + rows + ": " + s.Detail)
}
