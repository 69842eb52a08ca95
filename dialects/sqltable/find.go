package sqltable

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Limits of one lookup statement, within those of every engine.
const (
	maxLookupKeys  = 1000
	maxLookupBytes = 1 << 20
)

// CanFind reports whether an index serves the key, and "=" finds equal values in all its columns.
func (t *Table) CanFind(ctx context.Context, sel dataset.Selection) (bool, error) {
	view, err := t.View(ctx, sel)
	if err != nil {
		return false, err
	}
	if slices.ContainsFunc(view.Key, func(c *Column) bool { return !c.Findable }) {
		return false, nil
	}
	needsNoIndex := t.db.syntax.FindLimit > 0
	return needsNoIndex || slices.ContainsFunc(view.Relation.Indexes, func(index Index) bool {
		return index.Ordered && (view.keyInIndexOrder(index) != nil || index.Unique && view.keyHas(index.Columns))
	}), nil
}

// keyInIndexOrder returns the key's columns as the index orders them, or nil if the index does not start with them.
func (v *View) keyInIndexOrder(index Index) []*Column {
	if len(v.Key) == 0 || len(index.Columns) < len(v.Key) || !v.keyHas(index.Columns[:len(v.Key)]) {
		return nil
	}
	columns := make([]*Column, len(v.Key))
	for i := range columns {
		columns[i] = v.Relation.Column(index.Columns[i])
	}
	return columns
}

// keyHas reports whether all the named columns are part of the key.
func (v *View) keyHas(names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool {
		return !slices.Contains(v.Key, v.Relation.Column(name))
	})
}

// Find looks rows up by key.
func (t *Table) Find(ctx context.Context, sel dataset.Selection, keys []value.Cells, sink dataset.Sink) error {
	view, err := t.View(ctx, sel)
	if err != nil {
		return err
	}
	return view.session(ctx, func(s *Session) error { return view.Find(ctx, s, keys, sink) })
}

// Find is [Table.Find] on a session that the caller holds.
func (v *View) Find(ctx context.Context, s *Session, keys []value.Cells, sink dataset.Sink) error {
	read := func(condition string, sink dataset.Sink) error {
		return v.read(ctx, s, v.Lock, sink, condition)
	}
	if condition, ok := v.denseRange(keys); ok {
		return read(condition, sink)
	}
	left := keys
	declared, err := v.storedAsDeclared(ctx, s, keys)
	if declared {
		left, err = v.findRun(ctx, s, keys, sink)
	}
	if err != nil {
		return err
	}
	batches, batchOf := v.lookups(left)
	keyOf, alone := v.keyNamer(), len(batches) == 1 && len(left) == len(keys)
	for _, batch := range batches {
		err := read(v.match(batch, declared), func(row value.Cells) error {
			// Under a collation that ignores case or accents, several statements can find the same row.
			if !alone && batchOf[keyOf(row)] != batch {
				return nil
			}
			return sink(row)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// denseRange returns a BETWEEN condition in place of a list, for integer keys that fill at least half of the range from
// the least to the greatest. It is not used under a lock, which would also take the rows that were not asked for.
func (v *View) denseRange(keys []value.Cells) (condition string, dense bool) {
	if len(v.Key) != 1 || v.Key[0].Type.IntegerBits == 0 || len(keys) < 2 || v.Lock != "" {
		return "", false
	}
	var low, high int64 = math.MaxInt64, math.MinInt64
	for _, key := range keys {
		cell, _ := key.Next()
		n, ok := integer(cell)
		if !ok || cell.Kind != value.Number {
			return "", false
		}
		low, high = min(low, n), max(high, n)
	}
	return fmt.Sprintf("%s BETWEEN %d AND %d", v.Key[0].Quoted, low, high), high-low < 2*int64(len(keys))
}

// lookup is the keys of one statement. They have their NULLs in the same columns,
// since a planner may answer an OR of several lists by reading the whole table.
type lookup struct {
	// nulls has an IS NULL test for each column that is NULL in these keys.
	nulls []string
	// known has the other columns of the key.
	known []*Column
	// tuples has, for each key, the literals for the known columns.
	tuples [][]string
	// size is the total length of the literals.
	size int
}

// lookups divides keys among statements, and returns the statement of each key by its canonical form. It leaves out
// repeated keys, and those that the columns cannot hold.
func (v *View) lookups(keys []value.Cells) (batches []*lookup, batchOf map[string]*lookup) {
	var values []value.Value
	batchOf, open := make(map[string]*lookup, len(keys)), map[string]*lookup{}
	for _, key := range keys {
		values = key.Values(values[:0])
		tuple, ok := v.literals(v.Key, values)
		name := v.canonical(key)
		if !ok || batchOf[name] != nil {
			continue
		}
		var nulls []string
		for i, literal := range tuple {
			if literal == "" {
				nulls = append(nulls, v.Key[i].Quoted+" IS NULL")
			}
		}
		pattern := strings.Join(nulls, ",")
		batch := open[pattern]
		if batch == nil || len(batch.tuples) == maxLookupKeys || batch.size > maxLookupBytes {
			batch = &lookup{nulls: nulls, known: make([]*Column, 0, len(tuple))}
			for i, literal := range tuple {
				if literal != "" {
					batch.known = append(batch.known, v.Key[i])
				}
			}
			batches = append(batches, batch)
			open[pattern] = batch
		}
		tuple = slices.DeleteFunc(tuple, func(literal string) bool { return literal == "" })
		batch.tuples, batchOf[name] = append(batch.tuples, tuple), batch
		for _, literal := range tuple {
			batch.size += len(literal)
		}
	}
	return batches, batchOf
}

// keyNamer returns a function that gives the canonical form of a row's key.
func (v *View) keyNamer() func(row value.Cells) string {
	positions := make([]int, len(v.Key))
	for k, c := range v.Key {
		positions[k] = slices.Index(v.Columns, c)
	}
	var key value.Cells
	return func(row value.Cells) string {
		key = row.Pick(key[:0], positions)
		return v.canonical(key)
	}
}

// canonical returns a form of a key that is the same exactly for equal keys.
func (v *View) canonical(key value.Cells) string {
	name := make([]byte, 0, 64)
	for i, cell := range key.All() {
		name = v.Key[i].described().Type.Domain().AppendKey(name, cell)
	}
	return string(name)
}
