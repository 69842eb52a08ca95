package reconcile

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

// confirmRepairs compares pairs again where the run's own account of its writes may not be the whole story:
// every pair once a trigger has fired, and a written pair whose tables have changed in some other way.
func (env *environment) confirmRepairs(ctx context.Context, comparisons []*comparison) {
	triggered := slices.ContainsFunc(comparisons, func(c *comparison) bool {
		return c.wrote() && c.repair.traits.Triggered
	})
	writtenAt := time.Now()
	env.forEach(ctx, comparisons, func(c *comparison, ctx context.Context) (err error) {
		created := c.repair != nil && c.repair.created
		if c.result.Schema.Absent != "" && !created {
			return nil
		}
		doubted := triggered
		if !doubted && c.wrote() {
			doubted, err = c.disturbed(ctx, writtenAt)
		}
		if err != nil || !doubted {
			return err
		}
		return c.compareAgain(ctx)
	})
}

// wrote reports whether the run has gone about writing rows of the pair.
func (c *comparison) wrote() bool {
	return c.repair != nil && !c.repair.plans() && len(c.repair.steps) > 0
}

// expectedRows returns the number of rows that each side has if only the run has changed them.
func (c *comparison) expectedRows() [2]int64 {
	counts, r := c.counts(), c.repair
	rows := [2]int64{counts.Source, counts.Target}
	if r == nil || r.plans() {
		return rows
	}
	if s := r.steps[Missing]; s != nil {
		rows[source] -= s.gone
		rows[target] += s.written + s.resolved
	}
	rows[target] -= r.total(Extra)
	return rows
}

// disturbed reports whether a side was altered or has lost rows, as by TRUNCATE, or an update took a row out of the filter.
func (c *comparison) disturbed(ctx context.Context, asOf time.Time) (bool, error) {
	if s := c.repair.steps[Changed]; s != nil && s.leftFilter > 0 {
		return true, nil
	}
	if altered, err := c.altered(ctx, asOf); altered || err != nil {
		return altered, err
	}
	least := c.expectedRows()
	if c.window != nil {
		// Only recent rows are counted. A row that is written takes its time from the source.
		least[source] = c.repair.total(Missing)
		least[target] = c.window.targetRows + c.repair.total(Missing) - c.repair.total(Changed|Extra)
	}
	var short atomic.Bool
	err := onBothSides(ctx, func(ctx context.Context, n int) error {
		counter, ok := c.layout.sides[n].Dataset.(RowCounter)
		if !ok {
			return nil
		}
		rows, err := retry(ctx, func() (int64, error) { return counter.Count(ctx, c.firstSelection(n)) })
		if rows < least[n] {
			short.Store(true)
		}
		return err
	})
	return short.Load(), err
}

// compareAgain audits the pair afresh, and keeps only the counts.
func (c *comparison) compareAgain(ctx context.Context) error {
	pair := c.pair
	pair.Write, pair.Limit, pair.Which = nil, NoRows, 0
	quiet := *c.env
	quiet.meter = &Meter{}
	again := quiet.newComparisons([]Pair{pair})[0]
	quiet.compareAll(ctx, []*comparison{again})
	if again.found != nil {
		again.found.release()
	}
	if again.result.Err != nil {
		return fmt.Errorf("compare again after the writes: %w", again.result.Err)
	}
	c.again = again
	return nil
}

// driftAfter returns the drift that the second comparison found, given what the run expected to leave.
// Rows that a live source has gained meanwhile are left to the next run, as they are without a second comparison.
func (c *comparison) driftAfter(expected map[Drift]int64) map[Drift]int64 {
	drift, counts, rows := c.again.drift(), c.again.counts(), c.expectedRows()
	sourceDatabase, _, _ := strings.Cut(c.result.Source, "#")
	targetDatabase, _, _ := strings.Cut(c.result.Target, "#")
	gained := counts.Source - rows[source]
	// Within one database, a trigger of the target may have added the source's rows.
	if gained > 0 && counts.Target == rows[target] && drift[Extra] <= expected[Extra] && sourceDatabase != targetDatabase {
		drift[Missing] = max(drift[Missing]-gained, min(drift[Missing], expected[Missing]))
	}
	return drift
}
