package reconcile

import (
	"fmt"
	"slices"

	"github.com/reconcile/reconcile/reconcile/value"
)

// find returns the columns that a name or glob stands for. A column also answers
// to its name in any dataset, so that a rule still holds once it is renamed.
// Matching nothing is an error, unless lenient is set.
func (l *layout) find(option, pattern string, lenient bool) (positions []int, glob bool, err error) {
	positions, glob = findPattern(l.names(), pattern)
	for n := 0; n < len(l.sides) && glob; n++ {
		own, ownGlob := findPattern(columnNames(l.sides[n].schema.Columns), pattern)
		for i, c := range l.columns {
			if slices.Contains(own, c.at[n]) && !slices.Contains(positions, i) {
				positions, glob = append(positions, i), ownGlob
			}
		}
	}
	if len(positions) == 0 && !lenient && len(l.columns) > 0 {
		err = unknownColumn(option, pattern, l.names())
	}
	return positions, glob, err
}

// mark returns, for each column, whether one of the patterns stands for it.
func (l *layout) mark(option string, patterns []string, lenient bool) ([]bool, error) {
	marked := make([]bool, len(l.columns))
	for _, pattern := range patterns {
		positions, _, err := l.find(option, pattern, lenient)
		if err != nil {
			return nil, err
		}
		for _, i := range positions {
			marked[i] = true
		}
	}
	return marked, nil
}

// applyRules needs the domains and the key to be set.
func (l *layout) applyRules(rules []Rule, lenient bool) error {
	for _, rule := range rules {
		positions, glob, err := l.find("rule", rule.Column, lenient)
		if err != nil {
			return err
		}
		for _, i := range positions {
			c := &l.columns[i]
			c.domain.Trim = c.domain.Trim || rule.Trim
			c.domain.Fold = c.domain.Fold || rule.IgnoreCase
			if rule.Tolerance == nil {
				continue
			}
			// A glob, or a rule for many tables, passes over the columns that it does not suit.
			if err := l.tolerate(i, rule.Tolerance, glob); err != nil && !lenient && (!glob || len(l.key) == 0) {
				return err
			}
		}
	}
	return nil
}

func (l *layout) tolerate(i int, tolerance *value.Tolerance, glob bool) error {
	switch c := &l.columns[i]; {
	case len(l.key) == 0:
		return fmt.Errorf("tolerance on %q needs a key, since whole rows are matched exactly: name one with --key", c.name)
	case slices.Contains(l.key, i):
		return fmt.Errorf("tolerance on %q: a key is matched exactly", c.name)
	case c.domain.Kind != value.Untyped && !tolerance.Suits(c.domain.Kind):
		return fmt.Errorf("tolerance on %q does not suit its type, %s: numbers take an amount or a percentage, and times a duration", c.name, c.domain.Kind)
	case c.tolerance == nil || !glob: // A column's own rule wins over a glob.
		c.tolerance = tolerance
	}
	return nil
}
