package diff

import (
	"context"
	"slices"
	"time"

	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/extsort"
	"github.com/reconcile/reconcile/reconcile/internal/load"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/work"
	"github.com/reconcile/reconcile/reconcile/state"
	"github.com/reconcile/reconcile/reconcile/value"
)

func isLive(s *mapping.Side) bool { return !s.Schema.Static }

func (c *Comparison) bothLive() bool {
	return isLive(c.columns.Sides[mapping.Source]) && isLive(c.columns.Sides[mapping.Target])
}

// waitsToSettle reports whether the rows that differ are to be read again after a wait.
func (c *Comparison) waitsToSettle() bool {
	return c.options.Settle > 0 && c.description.Schema.Absent == "" && slices.ContainsFunc(c.columns.Sides, isLive)
}

// rechecks reports whether any row that differs is to be read again.
func (c *Comparison) rechecks() bool {
	return c.waitsToSettle() || c.window != nil || c.follower() >= 0
}

// mayBeInFlight reports whether both sides can change, and are given time to catch up between two readings.
func (c *Comparison) mayBeInFlight() bool {
	return c.follower() >= 0 || c.waitsToSettle() && c.bothLive()
}

// NeedsRecheck reports whether [Comparison.Recheck] is still to be called.
func (c *Comparison) NeedsRecheck() bool {
	switch {
	case !c.rechecks() || c.findings.differences.Len() == 0:
		return false
	case c.motion == nil:
		return true
	}
	return c.mayBeInFlight() && c.motion.needsReading(c.follower() >= 0)
}

// Recheck reads all the rows of the keys that differ once more, within each side's filters, and compares them afresh.
// The last such reading sets the rows in flight apart.
func (c *Comparison) Recheck(ctx context.Context) error {
	if c.motion == nil {
		c.motion = c.newMotion()
		if err := c.dropOldKeys(ctx); err != nil {
			return err
		}
	}
	if err := work.Sleep(ctx, time.Until(c.readAt.Add(c.recheckDelay()))); err != nil {
		return err
	}
	order, waits := c.readInReplicationOrder, c.motion.readings < waitingReadings
	if !waits {
		order = mapping.OnBothSides
	}
	rows, err := c.readByKey(ctx, KeysOf(c.findings.differences, c.findings.differences.Len()), order)
	defer resetAll(rows)
	if err != nil {
		return err
	}
	if waits {
		c.motion.wait = time.Since(c.readAt)
	}
	c.readAt = time.Now()
	if err := c.replaceFindings(ctx, rows); err != nil || c.NeedsRecheck() || !c.mayBeInFlight() {
		return err
	}
	return c.motion.separate(ctx, c.findings)
}

// EmptiedMeanwhile reports whether a recheck has missed rows because their side has lost nearly all that it had. Not
// every engine's catalogue shows a TRUNCATE, and none shows a DELETE.
func (c *Comparison) EmptiedMeanwhile(ctx context.Context) (bool, error) {
	if c.motion == nil || !c.motion.lostRows {
		return false, nil
	}
	return c.emptiedSince(ctx, state.Checkpoint{Done: true, Counts: c.Counts()})
}

// recheckDelay is the time from one reading to the next. The later ones are closer together, since drift must outlast
// several of them, and need no delay where a follower is waited for.
func (c *Comparison) recheckDelay() time.Duration {
	switch {
	case c.motion.readings >= waitingReadings:
		return min(max(c.motion.wait/5, 20*time.Millisecond), time.Second)
	case !c.waitsToSettle() || c.findings.drifted == drift.Counts{}:
		return 0
	case c.motion.readings == 0:
		return c.options.Settle
	case c.follower() >= 0:
		return 0
	}
	return c.options.Settle / 2
}

// sideOrder calls read for each side.
type sideOrder func(ctx context.Context, read func(context.Context, int) error) error

// readByKey returns each side's rows for some keys, and perhaps others. The caller resets them, also after an error.
func (c *Comparison) readByKey(ctx context.Context, keys load.Keys, each sideOrder) ([2]*extsort.Sorter, error) {
	rows := [2]*extsort.Sorter{c.env.Memory.NewSorter(), c.env.Memory.NewSorter()}
	return rows, each(ctx, func(ctx context.Context, n int) error {
		s, err := c.sideToReread(ctx, n, keys)
		if err != nil {
			return err
		}
		return load.ByKey(ctx, c.env, c.columns, s, s.Selection, keys, rows[n])
	})
}

func resetAll(sorters [2]*extsort.Sorter) {
	for _, sorter := range sorters {
		sorter.Reset()
	}
}

// replaceFindings replaces the findings for the keys that differed with those for the rows just read.
func (c *Comparison) replaceFindings(ctx context.Context, rows [2]*extsort.Sorter) error {
	old, oldStill := c.findings, c.motion.still
	defer old.Release()
	defer oldStill.Reset()
	c.findings, c.motion.still = c.newFindings(), c.env.Memory.NewSorter()
	c.findings.everyKey, c.findings.kinds = false, c.listed()|differing
	if !old.everyKey {
		c.findings.agreed = old.agreed
	}
	c.motion.readings++
	c.motion.drifted = 0
	d := c.newDiffer(c.findings)
	streams := []extsort.Stream{
		old.differences.Stream(), old.equals.Stream(), oldStill.Stream(),
		rows[mapping.Source].Stream(), rows[mapping.Target].Stream(),
	}
	err := extsort.Join(ctx, streams, func(key []byte, groups []extsort.Group) error {
		differed, agreed, still := &groups[0], &groups[1], &groups[2]
		if differed.Present() {
			r := keyReadings{before: DecodeRow(key, differed.First()), still: still.First()}
			return c.recheckKey(ctx, d, r, &groups[3], &groups[4])
		}
		for encoded := range agreed.Rows() {
			if err := c.findings.add(DecodeRow(key, encoded)); err != nil {
				return err
			}
		}
		return nil
	})
	d.close()
	if err == nil {
		err = c.motion.still.Finish()
	}
	if err != nil {
		return err
	}
	return c.findings.finish()
}

// recheckKey compares the rows that the two sides now have for one key, and notes how they have moved.
func (c *Comparison) recheckKey(ctx context.Context, d *differ, r keyReadings, a, b *extsort.Group) error {
	r.repeated = r.before.Repeated || a.Repeats() || b.Repeats()
	if !r.repeated {
		r.now = [2]value.Cells{a.First(), b.First()}
	}
	for n, now := range []*extsort.Group{a, b} {
		c.motion.lostRows = c.motion.lostRows || r.before.Rows[n] != nil && !now.Present()
	}
	drifted := d.driftedKeys
	if err := d.compareKey(ctx, r.before.Key, a, b); err != nil || !c.mayBeInFlight() {
		return err
	}
	r.differs = d.driftedKeys > drifted
	return c.motion.observe(r)
}
