package reconcile

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/reconcile/reconcile/reconcile/internal/resources"
)

// confirmAll compares pairs again where the run's own account of its writes may be incomplete:
// every pair once a trigger has fired, and a written pair whose tables have changed in some other way.
func confirmAll(ctx context.Context, env *resources.Set, runs []*pairRun) {
	triggered := slices.ContainsFunc(runs, func(p *pairRun) bool { return p.outcome != nil && p.outcome.Triggered })
	writtenAt := time.Now()
	runPhase(ctx, env, runs, func(p *pairRun, ctx context.Context) error {
		created := p.outcome != nil && p.outcome.Created
		// A pass that takes several runs is too long to make again.
		switch inParts := !p.comparison.Coverage().PassBegan.IsZero() && !env.Deadline.IsZero(); {
		case inParts, p.comparison.Describe().Schema.Absent != "" && !created:
			return nil
		case triggered:
			return p.compareAgain(ctx)
		case p.outcome == nil || !p.outcome.Attempted:
			return nil
		}
		changed, err := p.tally().ChangedOtherwise(ctx, writtenAt)
		if err != nil || !changed {
			return err
		}
		return p.compareAgain(ctx)
	})
}

// compareAgain audits the pair afresh, and keeps only the counts.
func (p *pairRun) compareAgain(ctx context.Context) error {
	pair := p.pair
	pair.Write, pair.Limit, pair.Which = nil, NoRows, 0
	if pair.State != nil {
		pair.State = pair.State.ReadOnly()
	}
	env := p.env.WithoutProgress().WithoutDeadline()
	again := newPairRun(env, pair)
	compareAll(ctx, env, []*pairRun{again})
	if findings := again.comparison.Findings(); findings != nil {
		findings.Release()
	}
	if again.task.Err != nil {
		return fmt.Errorf("compare again after the writes: %w", again.task.Err)
	}
	p.again = again.comparison
	return nil
}
