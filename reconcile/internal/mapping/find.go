package mapping

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/naming"
)

// Match returns the positions of the columns that a name or glob stands for, and sets glob unless it is exactly a
// column's name. A column also answers to its name in any dataset, so that a rule still holds once it is renamed.
func (m *Mapping) Match(pattern string) (positions []int, glob bool) {
	positions, glob = naming.FindPattern(m.Names(), pattern)
	for n := 0; n < len(m.Sides) && glob; n++ {
		own, ownGlob := naming.FindPattern(dataset.ColumnNames(m.Sides[n].Schema.Columns), pattern)
		for i, c := range m.Columns {
			if slices.Contains(own, c.Positions[n]) && !slices.Contains(positions, i) {
				positions, glob = append(positions, i), ownGlob
			}
		}
	}
	return positions, glob
}

// Find is [Mapping.Match] for the value of an option. Matching nothing is an error that names the option, unless
// lenient is set or there are no columns at all.
func (m *Mapping) Find(option, pattern string, lenient bool) (positions []int, glob bool, err error) {
	positions, glob = m.Match(pattern)
	if len(positions) == 0 && !lenient && len(m.Columns) > 0 {
		err = unknownColumn(option, pattern, m.Names())
	}
	return positions, glob, err
}

// matchAll returns, for each column, whether one of the patterns stands for it.
func (m *Mapping) matchAll(option string, patterns []string, lenient bool) ([]bool, error) {
	marked := make([]bool, len(m.Columns))
	for _, pattern := range patterns {
		positions, _, err := m.Find(option, pattern, lenient)
		if err != nil {
			return nil, err
		}
		for _, i := range positions {
			marked[i] = true
		}
	}
	return marked, nil
}

// repeatsAny reports whether a file has numbered a column whose heading is one of some names.
func (m *Mapping) repeatsAny(c Column, names []string) bool {
	for n, s := range m.Sides {
		if at := c.Positions[n]; at >= 0 {
			heading, repeated := s.Schema.Repeats[s.Schema.Columns[at].Name]
			if repeated && naming.Find(names, heading) >= 0 {
				return true
			}
		}
	}
	return false
}

// unknownColumn is the error for an option that names no column. It suggests the nearest name, or lists them all.
func unknownColumn(option, name string, known []string) error {
	hint := cmp.Or(naming.DidYouMean(name, known), "; the columns are "+strings.Join(known, ", "))
	return fmt.Errorf("%s: no column %q%s", option, name, hint)
}
