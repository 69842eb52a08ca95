package mapping

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile/dataset"
)

// defaultKey returns the first primary or NOT NULL unique key that both sides have and that is not ignored.
// It fails if the target lacks a column of the source's key, and no other key of the source's can stand in:
// matching by anything else could pair rows that the source tells apart.
func (m *Mapping) defaultKey(ignored []bool) ([]int, error) {
	unusable := func(i int) bool { return ignored[i] || m.SideLacking(m.Columns[i]) >= 0 }
	for n := range m.Sides {
		keys := m.declaredKeys(n)
		for _, key := range keys {
			if !slices.ContainsFunc(key, unusable) {
				return key, nil
			}
		}
		for _, i := range slices.Concat(keys...) {
			if n == Source && !ignored[i] && unusable(i) {
				return nil, m.keyNotInTarget(m.Columns[i].Name)
			}
		}
	}
	return nil, nil
}

// declaredKeys returns the positions of a side's primary and NOT NULL unique keys.
func (m *Mapping) declaredKeys(n int) (keys [][]int) {
	schema := m.Sides[n].Schema
	for _, index := range schema.Indexes {
		var key []int
		for _, name := range index.Columns {
			own := slices.Index(dataset.ColumnNames(schema.Columns), name)
			if own >= 0 && (index.Primary || !schema.Columns[own].Nullable) {
				key = append(key, slices.IndexFunc(m.Columns, func(c Column) bool { return c.Positions[n] == own }))
			}
		}
		if index.Unique && len(key) > 0 && len(key) == len(index.Columns) {
			keys = append(keys, key)
		}
	}
	return keys
}

// keyNotInTarget is the error for a key column that the target lacks. If exactly one column is in the target only,
// it suggests pairing the two.
func (m *Mapping) keyNotInTarget(name string) error {
	var unpaired []string
	own := name
	for _, c := range m.Columns {
		if c.Positions[Source] < 0 {
			unpaired = append(unpaired, c.Name)
		} else if c.Name == name {
			own = m.Sides[Source].Schema.Columns[c.Positions[Source]].Name
		}
	}
	partner, choices := "COLUMN", ""
	if len(unpaired) == 1 {
		partner = unpaired[0]
	} else if len(unpaired) > 1 {
		choices = " (only the target has " + strings.Join(unpaired, ", ") + ")"
	}
	return m.spelling.Errorf("the target has no column %q, which is in the source's key: pair it with --map %s=%s%s, "+
		"name another key with --key, or leave it out with --ignore", name, own, partner, choices)
}

// UniqueKey reports whether an index keeps the side from having two rows of one key.
func (s *Side) UniqueKey() bool {
	key := map[string]bool{}
	for _, i := range s.Selection.Key {
		key[s.Columns[i].Name] = !s.Columns[i].Nullable
	}
	return !s.Schema.Inherited && slices.ContainsFunc(s.Schema.Indexes, func(index dataset.Index) bool {
		return index.Unique && !slices.ContainsFunc(index.Columns, func(name string) bool { return !key[name] })
	})
}

// Indexes reports whether an index of the side starts with a column, which is spelt as in its schema.
func (s *Side) Indexes(column string) bool {
	return slices.ContainsFunc(s.Schema.Indexes, func(index dataset.Index) bool { return index.Columns[0] == column })
}

// findKey returns the positions of the named key columns, which every side must have.
func (m *Mapping) findKey(names []string) ([]int, error) {
	var key []int
	for _, name := range names {
		positions, glob := m.Match(name)
		if glob {
			return nil, unknownColumn("key", name, m.Names())
		}
		i := positions[len(positions)-1]
		n := m.SideLacking(m.Columns[i])
		if n >= 0 && m.Sides[n].Schema.AssumedHeader != nil && m.secret { // Its names may be values.
			return nil, m.spelling.Errorf("key in %s: no column %q; if its first row is data, use --header none",
				m.Sides[n].Dataset, name)
		}
		if n >= 0 {
			return nil, unknownColumn(fmt.Sprintf("key in %s", m.Sides[n].Dataset), name, m.Sides[n].names)
		}
		if !slices.Contains(key, i) {
			key = append(key, i)
		}
	}
	return key, nil
}
