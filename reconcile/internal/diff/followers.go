package diff

import (
	"cmp"
	"context"
	"slices"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/work"
)

// findFollower describes the replication that writes to a dataset, or to any of its shards, or returns nil. Each of
// the other side's shards may be a leader.
func findFollower(ctx context.Context, d, other dataset.Dataset) (*dataset.Follower, error) {
	var found []*dataset.Follower
	for _, base := range dataset.Bases(d) {
		table, ok := base.(dataset.Replicated)
		if !ok {
			continue
		}
		for _, leader := range dataset.Bases(other) {
			follower, err := work.Retry(ctx, func() (*dataset.Follower, error) { return table.Follower(ctx, leader) })
			if err != nil {
				return nil, err
			}
			if follower != nil {
				found = append(found, follower)
			}
		}
	}
	if len(found) < 2 {
		return cmp.Or(found...), nil
	}
	return mergeFollowers(found), nil
}

// mergeFollowers returns one follower that is current only once they all are, as far as can be seen.
func mergeFollowers(all []*dataset.Follower) *dataset.Follower {
	merged := &dataset.Follower{Role: all[0].Role}
	for _, f := range all {
		merged.FollowsOther, merged.Stopped = merged.FollowsOther || f.FollowsOther, merged.Stopped || f.Stopped
		merged.Hidden, merged.Fragile = cmp.Or(merged.Hidden, f.Hidden), cmp.Or(merged.Fragile, f.Fragile)
	}
	visible := slices.DeleteFunc(all, func(f *dataset.Follower) bool { return f.Hidden != "" })
	if len(visible) == 0 {
		return merged
	}
	merged.PartlyHidden, merged.Hidden = merged.Hidden, ""
	merged.CheckCurrent = func(ctx context.Context) error {
		return work.Parallel(ctx, len(visible), func(ctx context.Context, i int) error {
			if visible[i].CatchUp != nil {
				return visible[i].CatchUp(ctx)
			}
			return visible[i].CheckCurrent(ctx)
		})
	}
	if slices.ContainsFunc(visible, func(f *dataset.Follower) bool { return f.CatchUp != nil }) {
		merged.CatchUp = merged.CheckCurrent
	}
	return merged
}
