package diff

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/extsort"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/work"
	"github.com/reconcile/reconcile/reconcile/option"
	"github.com/reconcile/reconcile/reconcile/value"
)

// errManyChanges ends an incremental reading that would be slower than a full one.
const errManyChanges = dataset.Untracked("so many rows have changed that this is faster")

// explainManyChanges adds to [errManyChanges] which rows a column counts as changed.
func explainManyChanges(reason dataset.Untracked, column string) string {
	if reason != errManyChanges || column == "" {
		return string(reason)
	}
	return "so many rows have a " + column + " that is new, NULL or within the overlap that this is faster"
}

// whyFull returns the reason for which a pair that can tell its changes is compared in full this time, or "".
func (c *Comparison) whyFull() string {
	how, last := c.options.Incremental, c.pass.baseline
	every := cmp.Or(how.FullEvery, option.DefaultFullEvery)
	switch {
	case how.Full:
		return "that was asked for"
	case c.listed()&drift.Equal != 0:
		return "equal rows are listed"
	case c.pass.outdated:
		return "the job, a table or its columns have changed since the last run"
	case last == nil || len(last.Marks) != len(c.columns.Sides):
		return "no earlier run has left its marks"
	case last.WhyFull != "":
		return last.WhyFull
	// Row versions count all the rows of such a partition as changed, which a column cannot.
	case slices.ContainsFunc(last.Marks, byColumn) && c.pass.checkpoint.Parts.RewrittenSince(last.Parts):
		return "a partition has been truncated or rewritten since the last run"
	// Runs start a little late, and without the slack a weekly full run could slip by a day.
	case time.Since(last.LastFull) >= every-every/100, time.Now().Before(last.LastFull):
		return "full_every has passed since the last full run"
	}
	return ""
}

// chooseScope takes the marks of an incremental pair, and narrows its scope if the last run's marks can be used.
func (c *Comparison) chooseScope(ctx context.Context) error {
	progress := &c.pass.checkpoint
	if c.options.Incremental == nil || progress.Coverage.Scope != drift.ScopeFull {
		return nil
	}
	marks, err := c.takeMarks(ctx, *c.options.Incremental)
	if reason, ok := errors.AsType[dataset.Untracked](err); ok {
		progress.Coverage.WhyFull = string(reason)
		return nil
	} else if err != nil {
		return err
	}
	progress.Marks, progress.Coverage.WhyFull = marks, c.whyFull()
	if progress.Coverage.WhyFull == "" {
		c.warnOfMovingFilter(marks)
		progress.Coverage = drift.Coverage{
			Scope: drift.ScopeIncremental, LastFull: c.pass.baseline.LastFull,
			ChangeColumn: cmp.Or(marks[mapping.Source].Column, marks[mapping.Target].Column),
		}
	}
	return nil
}

// readChanges compares the keys that have changed on either side, and those that the last run did not prove equal.
// Row versions do not show a delete, so with them it also compares which keys exist. It adds no finding if it returns
// a [dataset.Untracked] error.
func (c *Comparison) readChanges(ctx context.Context) error {
	k := c.newCandidates()
	defer k.sorter.Reset()
	var mu sync.Mutex
	add := func(key value.Cells) error {
		mu.Lock()
		defer mu.Unlock()
		if k.sorter.Len() > 2*c.maxCandidates() { // Both sides may report each key.
			return errManyChanges
		}
		return k.add(key)
	}
	if err := k.addAll(c.pass.baseline.Keys); err != nil {
		return err
	}
	var changed [2]*extsort.Sorter
	var updates [2]keySetUpdate
	var err error
	readsRows := c.hasKeySets() || c.tracksRows()
	if readsRows {
		changed, updates, err = c.loadChangedRows(ctx)
		defer resetAll(changed)
	} else {
		err = c.findChangedKeys(ctx, add)
	}
	var shared int64
	switch source, target := updates[mapping.Source], updates[mapping.Target]; {
	case err != nil:
	case source.exact && target.exact:
		shared, err = c.compareKeySets(source.keys, target.keys, add)
	case slices.ContainsFunc(c.pass.checkpoint.Marks, byVersions):
		shared, err = c.findOneSidedKeys(ctx, add)
	}
	if err != nil {
		return err
	}
	d := c.newDiffer(c.findings)
	defer d.close()
	if readsRows {
		err = c.compareChangedRows(ctx, changed, k, d)
	} else {
		err = c.compareCandidates(ctx, k, d)
	}
	// With row versions on both sides, the keys that both have and that were not compared are still equal.
	if err == nil && c.pass.checkpoint.Coverage.ChangeColumn == "" {
		compared := d.tally.agreed.Equal + d.tally.drifted.Equal + d.tally.drifted.Changed
		d.tally.agree(max(shared-compared, 0))
	}
	return err
}

// findChangedKeys visits the keys that have changed on either side, from both at once.
func (c *Comparison) findChangedKeys(ctx context.Context, visit dataset.Sink) error {
	from, to := c.pass.baseline.Marks, c.pass.checkpoint.Marks
	return mapping.OnBothSides(ctx, func(ctx context.Context, n int) error {
		side := c.columns.Sides[n]
		return onSide(n, work.RetryCall(ctx, func() error {
			return side.Dataset.(dataset.Tracked).ChangedKeys(ctx, side.Selection, from[n], to[n], visit)
		}))
	})
}

// findOneSidedKeys visits the keys that only one side has, and counts those that both have.
func (c *Comparison) findOneSidedKeys(ctx context.Context, visit func(value.Cells) error) (shared int64, err error) {
	options := c.options
	options.KeysOnly, options.Incremental, options.State = true, nil, nil
	options.Which, options.Limit, options.Strategy = 0, 0, option.Auto
	options.Review = nil
	keys := New(c.env.WithoutDeadline(), options)
	if err := keys.Plan(ctx); err != nil {
		return 0, err
	}
	if err := keys.Read(ctx); err != nil {
		return 0, err
	}
	defer keys.findings.Release()
	c.sourceRows = keys.sourceRows
	return keys.Counts().Equal, keys.eachKey(keys.Differences(), differing, visit)
}
