package sqltable

import (
	"bytes"
	"context"
	"slices"

	"github.com/reconcile/reconcile/reconcile/value"
)

// storedAsDeclared reports whether a row that has one of some keys is sure to hold it in its columns' own kinds.
// Where [Column.MixedKinds] is set, it asks the table if that is cheaper than looking for every kind.
func (v *View) storedAsDeclared(ctx context.Context, s *Session, keys []value.Cells) (bool, error) {
	if !slices.ContainsFunc(v.Key, func(c *Column) bool { return c.MixedKinds }) {
		return true, nil
	}
	otherKinds, readers := v.table.db.syntax.OtherKinds, v.rangeReaders()
	if otherKinds == nil || len(readers) == 0 || len(keys) < minRunKeys || !v.ofOwnKinds(keys) {
		return false, nil
	}
	index := readers[0]
	leading := index.positions[:len(index.positions)-1]
	var (
		prefixes         [][]string
		prefix, previous value.Cells
	)
	for _, key := range keys {
		prefix = key.Pick(prefix[:0], leading)
		if bytes.Equal(prefix, previous) {
			continue
		}
		previous = append(previous[:0], prefix...)
		literals, ok := v.literals(index.Order[:len(leading)], prefix.Values(nil))
		if !ok {
			return false, nil
		}
		prefixes = append(prefixes, literals)
	}
	var found []int
	err := s.Select(ctx, &found, otherKinds(v.Relation.From, index.Order, prefixes))
	return err == nil && len(found) == 0, err
}

// ofOwnKinds reports whether each cell of some keys has the kind of its column. A NULL has not.
func (v *View) ofOwnKinds(keys []value.Cells) bool {
	for _, key := range keys {
		for i, cell := range key.All() {
			if cell.Kind != v.Key[i].Type.Kind {
				return false
			}
		}
	}
	return true
}
