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

// rows returns the length of the next run, for so many keys.
func (c *runChance) rows(keys int) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.paid {
		return keys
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
	if c.gap = min(4*c.gap+1, maxRunGap); paid {
		c.gap = 0
	}
	c.left, c.paid = c.gap, paid
}

// findRun reads on along a unique index from the first of some keys, passes to sink the rows that have one of them, and
// returns the keys that it has not met. When most of a table is written its keys are neighbours, and a server reads a
// run of rows several times faster than it looks each up. Like denseRange, it is not used under a lock.
func (v *View) findRun(
	ctx context.Context, s *Session, keys []value.Cells, sink dataset.Sink,
) (left []value.Cells, err error) {
	reader := v.runReader(len(keys))
	if reader == nil {
		return keys, nil
	}
	first, unfit := reader.bound(keys[0])
	if unfit != nil {
		return keys, nil //nolint:nilerr // The keys are looked up instead.
	}
	names, wanted := make([]string, len(keys)), make(map[string]bool, len(keys))
	for i, key := range keys {
		names[i] = v.canonical(key)
		wanted[names[i]] = true
	}
	columns, keyOf, wasted := v.table.db.syntax.packColumns(v.Columns), v.keyNamer(), 0
	statement := reader.Ordered(Reads(columns), reader.Within(Bounds{From: first}))
	rows := v.table.runs.rows(len(keys))
	err = v.streamOn(ctx, s, fmt.Sprint(statement, " LIMIT ", rows), columns, func(row value.Cells) error {
		name := keyOf(row)
		if !wanted[name] {
			wasted++
			return nil
		}
		delete(wanted, name)
		return sink(row)
	})
	v.table.runs.note(wasted < rows/2)
	for i, key := range keys {
		if wanted[names[i]] {
			left = append(left, key)
		}
	}
	return left, err
}

// runReader returns the index for findRun, or nil if a run is not worth a try, or could miss a second row of a key.
func (v *View) runReader(keys int) *rangeReader {
	relation := v.Relation
	if keys < minRunKeys || v.Lock != "" || v.Filter != "" || len(relation.Descendants) > 0 ||
		relation.RowBytes > maxRunRowBytes || !v.uniqueKey() {
		return nil
	}
	readers := v.rangeReaders()
	inexact := func(c *Column) bool { return c.Orders == nil || c.MixedKinds }
	if len(readers) == 0 || slices.ContainsFunc(v.Key, inexact) || !v.table.runs.due() {
		return nil
	}
	return readers[0]
}
