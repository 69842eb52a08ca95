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
func (c *comparison) rechecks() bool {
	return c.settles() || slices.ContainsFunc(c.layout.sides, func(s *side) bool { return s.Where != "" && !s.hollow() })
}

// recheck reads the keys that differ again and judges them afresh. A key that
// only one side has within its filter is looked up on the other without the filter.
func (c *comparison) recheck(ctx context.Context) error {
	if !c.rechecks() || c.found.differences.count == 0 {
		return nil
	}
	if c.settles() {
		select {
		case <-time.After(time.Until(c.readAt.Add(c.pair.Settle))):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	var within, beyond [2]*sorter
	for n := range within {
		within[n], beyond[n] = c.env.memory.newSorter(), c.env.memory.newSorter()
		defer within[n].reset()
		defer beyond[n].reset()
	}
	err := onBothSides(ctx, func(ctx context.Context, n int) error {
		s := c.layout.sides[n]
		if err := c.reread(ctx, s, s.selection, c.found.differences, within[n]); err != nil || s.Where == "" {
			return err
		}
		unfiltered := s.selection
		unfiltered.Where = ""
		return c.reread(ctx, s, unfiltered, c.found.differences, beyond[n])
	})
	if err != nil {
		return err
	}
	return c.rejudge(ctx, within, beyond)
}

// rejudge replaces the findings for the keys that differed with those for the rows just read.
func (c *comparison) rejudge(ctx context.Context, within, beyond [2]*sorter) error {
	old := c.found
	defer old.release()
	c.found = c.newFindings(false)
	c.found.agreed = old.agreed
	d := c.newDiffer(c.found)
	err := join(ctx, []stream{
		old.differences.stream(), old.equals.stream(),
		within[source].stream(), within[target].stream(), beyond[source].stream(), beyond[target].stream(),
	}, func(key []byte, groups []group) error {
		differed, agreed, a, b := &groups[0], &groups[1], &groups[2], &groups[3]
		switch {
		case !differed.present:
			for encoded := range agreed.rows() {
				if err := c.found.add(decodeFinding(key, encoded)); err != nil {
					return err
				}
			}
			return nil
		case b.present && !a.present:
			a = &groups[4]
		case a.present && !b.present:
			b = &groups[5]
		}
		return d.judge(ctx, key, a, b)
	})
	if d.close(); err != nil {
		return err
	}
	return c.found.finish()
}
