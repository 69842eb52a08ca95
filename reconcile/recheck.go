package reconcile

import (
	"context"
	"slices"
	"time"
)

// settles reports whether the rows that differ are to be read again after a wait.
func (c *comparison) settles() bool {
	return c.pair.Settle > 0 && c.result.Schema.Absent == "" &&
		slices.ContainsFunc(c.layout.sides, func(s *side) bool { return !s.schema.Static })
}

// rechecks reports whether any row that differs is to be read again.
func (c *comparison) rechecks() bool { return c.settles() || c.window != nil }

// recheck reads all the rows of the keys that differ again, within each side's filters, and judges them afresh.
func (c *comparison) recheck(ctx context.Context) error {
	if !c.rechecks() || c.found.differences.count == 0 {
		return nil
	}
	if err := c.dropOldKeys(ctx); err != nil {
		return err
	}
	if c.settles() && c.found.drifted != (Counts{}) {
		select {
		case <-time.After(time.Until(c.readAt.Add(c.pair.Settle))):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	var rows [2]*sorter
	for n := range rows {
		rows[n] = c.env.memory.newSorter()
		defer rows[n].reset()
	}
	err := onBothSides(ctx, func(ctx context.Context, n int) error {
		s := c.layout.sides[n]
		return c.reread(ctx, s, s.selection, c.found.differences, rows[n])
	})
	if err != nil {
		return err
	}
	return c.rejudge(ctx, rows)
}

// rejudge replaces the findings for the keys that differed with those for the rows just read.
func (c *comparison) rejudge(ctx context.Context, rows [2]*sorter) error {
	old := c.found
	defer old.release()
	c.found = c.newFindings(false)
	if !old.everyKey {
		c.found.agreed = old.agreed
	}
	d := c.newDiffer(c.found)
	streams := []stream{old.differences.stream(), old.equals.stream(), rows[source].stream(), rows[target].stream()}
	err := join(ctx, streams, func(key []byte, groups []group) error {
		differed, agreed := &groups[0], &groups[1]
		if differed.present {
			return d.judge(ctx, key, &groups[2], &groups[3])
		}
		for encoded := range agreed.rows() {
			if err := c.found.add(decodeFinding(key, encoded)); err != nil {
				return err
			}
		}
		return nil
	})
	d.close()
	if err != nil {
		return err
	}
	return c.found.finish()
}
