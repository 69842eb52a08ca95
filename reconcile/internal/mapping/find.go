package mapping

import (
	"slices"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/naming"
)

// Find returns the columns that a name or glob stands for. A column also answers
// to its name in any dataset, so that a rule still holds once it is renamed.
// Matching nothing is an error, unless lenient is set.
func (l *Mapping) Find(option, pattern string, lenient bool) (positions []int, glob bool, err error) {
	positions, glob = naming.FindPattern(l.Names(), pattern)
	for n := 0; n < len(l.Sides) && glob; n++ {
		own, ownGlob := naming.FindPattern(dataset.ColumnNames(l.Sides[n].Schema.Columns), pattern)
		for i, c := range l.Columns {
			if slices.Contains(own, c.Positions[n]) && !slices.Contains(positions, i) {
				positions, glob = append(positions, i), ownGlob
			}
		}
	}
	if len(positions) == 0 && !lenient && len(l.Columns) > 0 {
		err = unknownColumn(option, pattern, l.Names())
	}
	return positions, glob, err
}

// matchAll returns, for each column, whether one of the patterns stands for it.
func (l *Mapping) matchAll(option string, patterns []string, lenient bool) ([]bool, error) {
	marked := make([]bool, len(l.Columns))
	for _, pattern := range patterns {
		positions, _, err := l.Find(option, pattern, lenient)
		if err != nil {
			return nil, err
		}
		for _, i := range positions {
			marked[i] = true
		}
	}
	return marked, nil
}
