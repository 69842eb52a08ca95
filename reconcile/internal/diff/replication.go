package diff

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/work"
)

// planReplication finds out which sides replication writes to.
func (c *Comparison) planReplication(ctx context.Context) error {
	sides := c.columns.Sides
	err := mapping.OnBothSides(ctx, func(ctx context.Context, n int) (err error) {
		c.followers[n], err = findFollower(ctx, sides[n].Dataset, sides[1-n].Dataset)
		return err
	})
	for n, follower := range c.followers {
		if follower == nil {
			continue
		}
		side := mapping.SideNames[n]
		c.description.Replication = append(c.description.Replication,
			drift.Replication{Side: side, Role: follower.Role, FollowsOther: follower.FollowsOther})
		if follower.Stopped {
			c.description.Warnings = append(c.description.Warnings, "the "+side+"'s replication is not running")
		}
		if hidden := cmp.Or(follower.Hidden, follower.PartlyHidden); hidden != "" {
			c.description.Warnings = append(c.description.Warnings,
				c.env.Spelling.Text("the "+side+"'s lag is unknown, so only --settle keeps rows on their way from "+
					"showing as drift: ")+hidden)
		}
	}
	return err
}

// Followers has, for the source and the target, the replication that writes to it, or nil.
func (c *Comparison) Followers() [2]*dataset.Follower { return c.followers }

// follower returns a side that can be waited for until it has what the other has, or -1. Of two servers that follow
// each other it is the target.
func (c *Comparison) follower() int {
	for n, follower := range slices.Backward(c.followers[:]) {
		if follower != nil && follower.CatchUp != nil {
			return n
		}
	}
	return -1
}

// readInReplicationOrder calls read for both sides, of which the leader must have been read before. Where one follows
// the other, it lets the follower apply all that the leader has, reads the follower, and then the leader again.
func (c *Comparison) readInReplicationOrder(ctx context.Context, read func(context.Context, int) error) error {
	follower := c.follower()
	if follower < 0 {
		return mapping.OnBothSides(ctx, read)
	}
	catchUp := func(ctx context.Context, n int) error {
		return work.RetryCall(ctx, func() error { return c.followers[n].CatchUp(ctx) })
	}
	for _, step := range []struct {
		do   func(context.Context, int) error
		side int
	}{{catchUp, follower}, {read, follower}, {read, 1 - follower}} {
		if err := step.do(ctx, step.side); err != nil {
			return fmt.Errorf("%s: %w", mapping.SideNames[step.side], err)
		}
	}
	return nil
}
