package diff

import (
	"context"
	"slices"
	"time"

	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/extsort"
	"github.com/reconcile/reconcile/reconcile/internal/load"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
)

// waitsToSettle reports whether the rows that differ are to be read again after a wait.
func (c *Comparison) waitsToSettle() bool {
	return c.options.Settle > 0 && c.description.Schema.Absent == "" &&
		slices.ContainsFunc(c.columns.Sides, func(s *mapping.Side) bool { return !s.Schema.Static })
}

// rechecks reports whether any row that differs is to be read again.
func (c *Comparison) rechecks() bool {
	return c.waitsToSettle() || c.window != nil || c.follower() >= 0
}

// followerReadings is how often a key that differs is read again where one side follows the other. A row that
// changes between the two sides' readings can differ in one by chance.
const followerReadings = 3

// Recheck reads all the rows of the keys that differ again, within each side's filters, and compares them afresh.
func (c *Comparison) Recheck(ctx context.Context) error {
	if !c.rechecks() || c.findings.differences.Len() == 0 {
		return nil
	}
	if err := c.dropOldKeys(ctx); err != nil {
		return err
	}
	if c.waitsToSettle() && c.findings.drifted != (drift.Counts{}) {
		select {
		case <-time.After(time.Until(c.readAt.Add(c.options.Settle))):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	readings := 1
	if c.follower() >= 0 {
		readings = followerReadings
	}
	for ; readings > 0 && c.findings.differences.Len() > 0; readings-- {
		if err := c.recheckKeys(ctx, readings > 1); err != nil {
			return err
		}
	}
	return nil
}

// recheckKeys reads both sides for the keys that differ, and compares those afresh. With again set, it keeps all that
// still differ for a further reading.
func (c *Comparison) recheckKeys(ctx context.Context, again bool) error {
	keys := KeysOf(c.findings.differences, c.findings.differences.Len())
	var rows [2]*extsort.Sorter
	for n := range rows {
		rows[n] = c.env.Memory.NewSorter()
		defer rows[n].Reset()
	}
	err := c.readInReplicationOrder(ctx, func(ctx context.Context, n int) error {
		s := c.columns.Sides[n]
		return load.ByKey(ctx, c.env, c.columns, s, s.Selection, keys, rows[n])
	})
	if err != nil {
		return err
	}
	return c.replaceFindings(ctx, rows, again)
}

// replaceFindings replaces the findings for the keys that differed with those for the rows just read.
func (c *Comparison) replaceFindings(ctx context.Context, rows [2]*extsort.Sorter, again bool) error {
	old := c.findings
	defer old.Release()
	c.findings = c.newFindings(again)
	if !old.everyKey {
		c.findings.agreed = old.agreed
	}
	d := c.newDiffer(c.findings)
	streams := []extsort.Stream{
		old.differences.Stream(),
		old.equals.Stream(),
		rows[mapping.Source].Stream(),
		rows[mapping.Target].Stream(),
	}
	err := extsort.Join(ctx, streams, func(key []byte, groups []extsort.Group) error {
		differed, agreed := &groups[0], &groups[1]
		if differed.Present() {
			return d.compareKey(ctx, key, &groups[2], &groups[3])
		}
		for encoded := range agreed.Rows() {
			if err := c.findings.add(DecodeRow(key, encoded)); err != nil {
				return err
			}
		}
		return nil
	})
	d.close()
	if err != nil {
		return err
	}
	return c.findings.finish()
}
