package report

import (
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/internal/display"
)

// PatternLine words a pattern in one line.
func PatternLine(p reconcile.Pattern) string {
	return display.OneLine(p.Column + ", " + countOf(p.Rows, "row") + ": " + p.Detail)
}

// PatternLines has a line for each of the pair's patterns. They may quote values.
func (p pair) PatternLines() (lines []string) {
	for _, found := range p.PatternsWithValues() {
		lines = append(lines, PatternLine(found))
	}
	return lines
}

// SharedPatterns has a line for each pattern that several pairs have, with the rows of them all.
func (r report) SharedPatterns() (lines []string) {
	var order []reconcile.Pattern
	names, rows := map[reconcile.Pattern][]string{}, map[reconcile.Pattern]int64{}
	for _, p := range r.Pairs {
		for _, found := range p.Patterns {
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
			lines = append(lines, PatternLine(found)+inPairs(in, len(r.Pairs)))
		}
	}
	return lines
}
