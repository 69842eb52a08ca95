package diff

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/work"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Row versions do not show a delete, so a run by them must also learn which keys exist. Where those are integers with
// few gaps, a full run stores them. Each later run then needs only a count, as [dataset.KeyCounter] explains, until one
// finds that a row was deleted. From then until the next full run, the sides compare their keys by ranges.

// countsKeys reports whether both sides go by row versions, and are each a [dataset.KeyCounter].
func (c *Comparison) countsKeys() bool {
	marks := c.pass.checkpoint.Marks
	for n, s := range c.columns.Sides {
		if _, ok := s.Dataset.(dataset.KeyCounter); !ok || marks == nil || !byVersions(marks[n]) {
			return false
		}
	}
	return true
}

// maxIntervals is the size of the largest key set that may be stored. It is 0 where the key is masked.
func (p *pass) maxIntervals() int {
	const intervalBytes = 24 // In JSON.
	return p.room / intervalBytes / len(mapping.SideNames)
}

// listKeys gives a full pass its key sets. A pass that is short of time, or has been before, goes without.
func (c *Comparison) listKeys(ctx context.Context) error {
	p := c.pass
	if p.checkpoint.Coverage.Scope != drift.ScopeFull || !p.takesCheckpoints() || p.room == 0 || p.resumed ||
		!c.env.Deadline.IsZero() || !c.countsKeys() {
		return nil
	}
	keySets, listed := make([]dataset.KeySet, len(c.columns.Sides)), make([]bool, len(c.columns.Sides))
	err := mapping.OnBothSides(ctx, func(ctx context.Context, n int) error {
		side := c.columns.Sides[n]
		counter := side.Dataset.(dataset.KeyCounter)
		return work.RetryCall(ctx, func() (err error) {
			keySets[n], listed[n], err = counter.ListKeys(ctx, side.Selection, p.maxIntervals())
			return err
		})
	})
	if err == nil && !slices.Contains(listed, false) {
		p.keySets = keySets
	}
	return err
}

// hasKeySets reports whether the last run has left key sets that this one can bring up to date.
func (c *Comparison) hasKeySets() bool {
	return len(c.pass.baseline.KeySets) == len(c.columns.Sides) && c.countsKeys()
}

// keySetUpdate is a side's stored key set, with the keys of its changed rows.
type keySetUpdate struct {
	keys dataset.KeySet
	// exact is set if those are the keys that the side now has.
	exact bool
}

// updateKeySet passes on the changed rows of a side, and adds their keys to its stored key set.
func (c *Comparison) updateKeySet(ctx context.Context, n int, sink dataset.Sink) (keySetUpdate, error) {
	var changed []int64
	side, last := c.columns.Sides[n], c.pass.baseline
	rows, err := side.Dataset.(dataset.KeyCounter).CountAndChangedRows(ctx, side.Selection,
		last.Marks[n], c.pass.checkpoint.Marks[n], func(row value.Cells) error {
			number, err := strconv.ParseInt(string(row.At(side.Selection.Key[0]).Bytes), 10, 64)
			if err != nil {
				return fmt.Errorf("read a key: %w", err)
			}
			changed = append(changed, number)
			return sink(row)
		})
	keys := last.KeySets[n].With(changed)
	return keySetUpdate{keys, keys.Len() == rows}, err
}

// compareKeySets is [Comparison.findOneSidedKeys] for sides whose keys are known. It keeps them for the next run.
func (c *Comparison) compareKeySets(source, target dataset.KeySet, visit dataset.Sink) (shared int64, err error) {
	missing := source.Without(target)
	if err := slices.Concat(missing, target.Without(source)).Each(visit); err != nil {
		return 0, err
	}
	if max(len(source), len(target)) <= c.pass.maxIntervals() {
		c.pass.keySets = []dataset.KeySet{mapping.Source: source, mapping.Target: target}
	}
	return source.Len() - missing.Len(), nil
}
