package repair

import (
	"context"
	"fmt"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/work"
)

// validateReplica refuses a target that replication writes to: a row that is both written there and replicated
// stops replication, or is applied twice.
func (t *Table) validateReplica() error {
	target := t.plan.Followers[mapping.Target]
	switch {
	case !t.writesToFollower():
		return nil
	case target.Fragile != "":
		return fmt.Errorf("target: it is a %s, and %s", target.Role, target.Fragile)
	case !t.options.ToReplica:
		return t.env.Spelling.Errorf("target: it is a %s, and a write could stop its replication: "+
			"repair its leader instead, or allow this with --write-to-replica", target.Role)
	case target.Hidden != "":
		return fmt.Errorf("target: it is a %s that cannot be seen to have caught up: %s", target.Role, target.Hidden)
	}
	return nil
}

// awaitSource keeps updates and deletes from being made on the word of a source that is a replica and is behind.
// The same goes for an insert into a follower, whose leader may have deleted the row and may insert it again.
func (t *Table) awaitSource(ctx context.Context, operations dataset.Operation) error {
	if t.plansOnly() || operations&(dataset.Update|dataset.Delete) == 0 && !t.writesToFollower() {
		return nil
	}
	if err := awaitFollower(ctx, t.plan.Followers[mapping.Source]); err != nil {
		return fmt.Errorf("source: updates, deletes and writes to a replica need a source that is up to date: %w", err)
	}
	return nil
}

// writesToFollower reports whether rows are really written to a table that replication writes to as well.
func (t *Table) writesToFollower() bool {
	return t.plan.Followers[mapping.Target] != nil && !t.plansOnly()
}

// awaitFollower goes by the leader's position where it can, and otherwise by the follower's own account of its lag.
func awaitFollower(ctx context.Context, follower *dataset.Follower) error {
	if follower == nil || follower.Hidden != "" {
		return nil
	}
	wait := follower.CatchUp
	if wait == nil {
		wait = follower.CheckCurrent
	}
	return work.RetryCall(ctx, func() error { return wait(ctx) })
}
