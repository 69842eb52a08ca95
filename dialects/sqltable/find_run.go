package sqltable

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

const (
	// minRunKeys is the least number of keys that repay a further statement.
	minRunKeys = 200
	// maxRunRowBytes keeps the rows small that are fetched on the chance that they are wanted.
	maxRunRowBytes = 2 << 10
	// trialRunRows is the length of a run until one has paid.
	trialRunRows = 32
	// maxRunGap is the most lookups that pass without a try of [View.findRun].
	maxRunGap = 64
)

// runChance spaces out the tries of [View.findRun] for as long as they fail.
type runChance struct {
	mu sync.Mutex
	// gap is the number of lookups to pass over after a failure, and left the number still to come.
	gap, left int
	// paid is set if most rows of the last run were wanted.
	paid bool
}

// rows returns the length of the next run, given the length that would serve.
func (c *runChance) rows(wanted int) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.paid {
		return wanted
	}
	return trialRunRows
}

func (c *runChance) due() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.left = max(c.left-1, -1)
	return c.left < 0
}

func (c *runChance) note(paid bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.gap = min(4*c.gap+1, maxRunGap)
	if paid {
		c.gap = 0
	}
	c.left, c.paid = c.gap, paid
}

// findRun reads on along a unique index from the first of some keys, passes to sink the rows that have one of them, and
// returns the keys that are still to be looked up. When most of a table is written its keys are neighbours, and a
// server reads a run of rows several times faster than it looks each up. Like denseRange, it is not used under a lock.
//
// Where the client knows the index's order, the run ends at the greatest key. If it gets there, the keys that it has
// not met are not in the table.
func (v *View) findRun(
	ctx context.Context, s *Session, keys []value.Cells, sink dataset.Sink,
) (left []value.Cells, err error) {
	reader := v.runReader(len(keys))
	if reader == nil {
		return keys, nil
	}
	names, wanted := make([]string, len(keys)), make(map[string]bool, len(keys))
	for i, key := range keys {
		names[i] = v.canonical(key)
		wanted[names[i]] = true
	}
	span, limit := dataset.Range{From: keys[0]}, len(keys)
	if slices.IsSorted(reader.positions) && v.keyInCanonicalOrder() && v.ofOwnKinds(keys) {
		span.From, span.To = keys[slices.Index(names, slices.Min(names))], keys[slices.Index(names, slices.Max(names))]
		limit *= 2
	}
	bounds, unfit := reader.bounds(span)
	if unfit != nil {
		return keys, nil //nolint:nilerr // The keys are looked up instead.
	}
	bounds.Closed, limit = true, v.table.runs.rows(limit)
	columns, keyOf, read, wasted := v.table.db.syntax.packColumns(v.Columns), v.keyNamer(), 0, 0
	statement := reader.Ordered(Reads(columns), reader.Within(bounds))
	err = v.streamOn(ctx, s, fmt.Sprint(statement, " LIMIT ", limit), columns, func(row value.Cells) error {
		read++
		name := keyOf(row)
		if !wanted[name] {
			wasted++
			return nil
		}
		delete(wanted, name)
		return sink(row)
	})
	v.table.runs.note(wasted < limit/2)
	if span.To != nil && read < limit {
		return nil, err
	}
	for i, key := range keys {
		if wanted[names[i]] {
			left = append(left, key)
		}
	}
	return left, err
}

// keyInCanonicalOrder reports whether the server compares keys in their columns' own kinds as [View.canonical] does,
// both for order and for equality.
func (v *View) keyInCanonicalOrder() bool {
	for _, c := range v.Key {
		follows := func(order string) bool { return slices.Contains(c.Orders, order) }
		switch {
		case c.TextByCodePoints, follows(OrderCodePoints):
		case c.Type.IntegerBits > 0 && follows(OrderNumbers), c.Type.Kind == value.UUID && follows(OrderUUIDs):
		default:
			return false
		}
	}
	return true
}

// runReader returns the index for findRun, or nil if a run is not worth a try, or could miss a second row of a key.
func (v *View) runReader(keys int) *rangeReader {
	relation := v.Relation
	if keys < minRunKeys || v.Lock != "" || v.Filter != "" || len(relation.Descendants) > 0 ||
		relation.RowBytes > maxRunRowBytes || !v.uniqueKey() {
		return nil
	}
	readers := v.rangeReaders()
	unordered := func(c *Column) bool { return c.Orders == nil && !c.TextByCodePoints }
	if len(readers) == 0 || slices.ContainsFunc(v.Key, unordered) || !v.table.runs.due() {
		return nil
	}
	return readers[0]
}
