package reconcile

import (
	"context"
	"slices"

	"github.com/reconcile/reconcile/reconcile/internal/diff"
)

// endPass moves the marks of the pairs that have not failed, and drops their checkpoints. A run that was stopped
// leaves every checkpoint as it is, also those of the pairs that it has finished.
func endPass(ctx context.Context, runs []*pairRun) {
	stopped := func(p *pairRun) bool {
		return p.comparison.Coverage().Unfinished || p.task.Err != nil && ctx.Err() != nil
	}
	resumable := slices.ContainsFunc(runs, stopped)
	for _, p := range runs {
		switch {
		case p.task.Err != nil && ctx.Err() == nil:
			p.comparison.AbandonPass()
		case !resumable:
			p.task.Err = p.comparison.EndPass(p.repairs())
		}
	}
}

// repairs tells which of the pair's differences its writes have done away with.
func (p *pairRun) repairs() (r diff.Repairs) {
	if p.again != nil {
		r.SideEffects = p.again.Amounts().Total() > p.leftByWrites().Total()
	}
	o := p.outcome
	if o == nil || o.Planned {
		return r
	}
	allKnown := int64(len(o.Rejections)) == o.Writes.Rejected && !p.written.Mapping().MasksKey()
	left := p.leftByWrites()
	for _, kind := range []Drift{Missing, Changed, Extra} {
		if rows := *left.Of(kind); rows == 0 || allKnown && rows == *o.Unwritten.Of(kind) {
			r.Kinds |= kind
		}
	}
	if allKnown {
		for _, rejection := range o.Rejections {
			r.Rejected = append(r.Rejected, rejection.Key)
		}
	}
	return r
}

// leftByWrites returns the drift that was found, less what the run knows it has repaired.
func (p *pairRun) leftByWrites() Amounts {
	left := p.comparison.Amounts()
	if p.outcome != nil {
		for _, kind := range driftKinds {
			*left.Of(kind) -= *p.outcome.Repaired.Of(kind)
		}
	}
	return left
}
