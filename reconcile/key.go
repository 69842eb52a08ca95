package reconcile

import (
	"fmt"
	"slices"
	"strings"
)

// defaultKey returns the first primary or NOT NULL unique key that both sides have and that is not ignored.
// It fails if the target lacks a column of the source's key, and no other key of the source's can stand in:
// matching by anything else could pair rows that the source tells apart.
func (l *layout) defaultKey(ignored []bool) ([]int, error) {
	unusable := func(i int) bool { return ignored[i] || l.lacking(l.columns[i]) >= 0 }
	for n := range l.sides {
		keys := l.declaredKeys(n)
		for _, key := range keys {
			if !slices.ContainsFunc(key, unusable) {
				return key, nil
			}
		}
		for _, i := range slices.Concat(keys...) {
			if n == source && !ignored[i] && unusable(i) {
				return nil, l.keyNotInTarget(l.columns[i].name)
			}
		}
	}
	return nil, nil
}

// declaredKeys returns the positions of a side's primary and NOT NULL unique keys.
func (l *layout) declaredKeys(n int) (keys [][]int) {
	schema := l.sides[n].schema
	for _, index := range schema.Indexes {
		var key []int
		for _, name := range index.Columns {
			own := slices.Index(columnNames(schema.Columns), name)
			if own >= 0 && (index.Primary || !schema.Columns[own].Nullable) {
				key = append(key, slices.IndexFunc(l.columns, func(c column) bool { return c.at[n] == own }))
			}
		}
		if index.Unique && len(key) > 0 && len(key) == len(index.Columns) {
			keys = append(keys, key)
		}
	}
	return keys
}

// keyNotInTarget suggests the column that only the target has, where there is one alone.
func (l *layout) keyNotInTarget(name string) error {
	var unpaired []string
	own := name
	for _, c := range l.columns {
		if c.at[source] < 0 {
			unpaired = append(unpaired, c.name)
		} else if c.name == name {
			own = l.sides[source].schema.Columns[c.at[source]].Name
		}
	}
	partner, choices := "COLUMN", ""
	if len(unpaired) == 1 {
		partner = unpaired[0]
	} else if len(unpaired) > 1 {
		choices = " (only the target has " + strings.Join(unpaired, ", ") + ")"
	}
	return fmt.Errorf("the target has no column %q, which is in the source's key: pair it with --map %s=%s%s, "+
		"name another key with --key, or leave it out with --ignore", name, own, partner, choices)
}
