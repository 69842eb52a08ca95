package reconcile

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/reconcile/reconcile/reconcile/internal/hierarchy"
	"github.com/reconcile/reconcile/reconcile/internal/repair"
	"github.com/reconcile/reconcile/reconcile/internal/resources"
	"github.com/reconcile/reconcile/reconcile/internal/tally"
	"github.com/reconcile/reconcile/reconcile/internal/work"
)

// Run compares every pair, and repairs those that have [Pair.Write]. A pair that
// fails gets [StatusError] and does not stop the others. The caller closes the result.
func Run(ctx context.Context, pairs []Pair, tuning Tuning) *Result {
	started, env := time.Now(), resources.New(tuning)
	runs := newPairRuns(env, pairs)
	compareAll(ctx, env, runs)
	checkHierarchies(ctx, runs)
	repairAll(ctx, env, runs)
	confirmAll(ctx, env, runs)
	compareStructures(ctx, env, runs)
	return concludeAll(ctx, runs, started)
}

// concludeAll ends a run, and gives its result.
func concludeAll(ctx context.Context, runs []*pairRun, started time.Time) *Result {
	endPass(ctx, runs)
	result, pairs := &Result{Started: started}, make([]Pair, len(runs))
	for i, p := range runs {
		pairs[i] = p.pair
	}
	masks := masksOf(pairs)
	for _, p := range runs {
		concluded := p.conclude()
		concluded.Terms = p.terms(masks)
		result.Pairs = append(result.Pairs, concluded)
	}
	result.Finished = time.Now()
	return result
}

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
			keysKnown := p.outcome != nil && !p.written.Mapping().MasksKey()
			p.task.Err = p.comparison.EndPass(ctx, p.tally().Repairs(keysKnown))
		}
	}
}

// Explain plans every pair and proves that both sides can be read, without comparing them.
func Explain(ctx context.Context, pairs []Pair, tuning Tuning) []Explanation {
	env := resources.New(tuning)
	runs := newPairRuns(env, pairs)
	runPhase(ctx, env, runs, (*pairRun).plan)
	runPhase(ctx, env, runs, (*pairRun).probe)
	return explainAll(runs)
}

func explainAll(runs []*pairRun) []Explanation {
	explanations := make([]Explanation, len(runs))
	for i, p := range runs {
		explanations[i] = p.explain()
	}
	return explanations
}

// runPhase takes the pairs that have not failed through one step, several at a time.
func runPhase(ctx context.Context, env *resources.Set, runs []*pairRun, step func(*pairRun, context.Context) error) {
	work.ForEach(runs, env.Pairs, func(p *pairRun) {
		p.task.Do(ctx, func(ctx context.Context) error { return step(p, ctx) })
	})
}

var errAlteredTable = errors.New(
	"the table was altered or replaced again while it was compared; run again once the change is complete")

// compareAll takes the pairs as far as their findings.
func compareAll(ctx context.Context, env *resources.Set, runs []*pairRun) {
	readAll(ctx, env, runs)
	settleAll(ctx, env, runs)
}

func readAll(ctx context.Context, env *resources.Set, runs []*pairRun) {
	env.Meter.Begin("comparing", 0)
	// A pair that fails in every run must not take the others' time.
	var first, last []*pairRun
	for _, p := range runs {
		if p.comparison.FailedLastTime() {
			last = append(last, p)
		} else {
			first = append(first, p)
		}
	}
	runPhase(ctx, env, append(first, last...), (*pairRun).compare)
}

// settleAll takes the pairs from their first reading to their findings. Rows that were read by an outdated
// definition, or are no longer the table's, prove nothing. So a pair of which a table was altered, replaced or emptied
// meanwhile is compared once more.
func settleAll(ctx context.Context, env *resources.Set, runs []*pairRun) {
	settleOnce(ctx, env, runs)
	var altered []*pairRun
	for _, p := range runs {
		if errors.Is(p.task.Err, errAlteredTable) {
			p.restart()
			altered = append(altered, p)
		}
	}
	if len(altered) > 0 {
		readAll(ctx, env, altered)
		settleOnce(ctx, env, altered)
	}
}

// restart drops all that the run has found of a pair.
func (p *pairRun) restart() {
	p.comparison.Findings().Release()
	// A pass over several runs keeps its checkpoint. Resuming checks whether that is still valid.
	if p.comparison.Coverage().PassBegan.IsZero() {
		p.comparison.AbandonPass()
	}
	member := p.member
	*p = *newPairRun(p.env, p.pair)
	p.member, p.restarted = member, true
}

func settleOnce(ctx context.Context, env *resources.Set, runs []*pairRun) {
	env.Meter.Begin("settling", 0)
	recheckAll(ctx, env, runs)
	readAt := time.Now()
	runPhase(ctx, env, runs, func(p *pairRun, ctx context.Context) error {
		altered, err := p.comparison.Altered(ctx, readAt)
		if err == nil && !altered && !p.restarted { // A queue is often empty, and must not fail for that.
			altered, err = p.comparison.EmptiedMeanwhile(ctx)
		}
		if err == nil && altered {
			return errAlteredTable
		}
		return err
	})
	runPhase(ctx, env, runs, func(p *pairRun, _ context.Context) error { return p.comparison.SetAcceptedApart() })
	runPhase(ctx, env, runs, (*pairRun).countBySource)
}

// recheckAll goes round the pairs for each further reading, so that their waits overlap.
func recheckAll(ctx context.Context, env *resources.Set, runs []*pairRun) {
	decided := func(p *pairRun) bool { return p.task.Err != nil || !p.comparison.NeedsRecheck() }
	for runs = slices.Clone(runs); len(runs) > 0; {
		runs = slices.DeleteFunc(runs, decided)
		runPhase(ctx, env, runs, func(p *pairRun, ctx context.Context) error { return p.comparison.Recheck(ctx) })
	}
}

// checkHierarchies fails the pairs of whole databases whose sides divide the same rows among tables in different ways.
func checkHierarchies(ctx context.Context, runs []*pairRun) {
	var pairs []*hierarchy.Pair
	for _, p := range runs {
		if p.pair.OneOfMany && p.comparison.Mapping() != nil {
			pairs = append(pairs,
				&hierarchy.Pair{Comparison: p.comparison, Task: &p.task, Writes: p.pair.Write != nil, Warn: p.warn})
		}
	}
	hierarchy.Check(ctx, pairs)
}

// repairAll writes to the targets of the pairs that ask for it and were compared without a fault.
func repairAll(ctx context.Context, env *resources.Set, runs []*pairRun) {
	skipped := func(p *pairRun) bool {
		// A new table's types must cover all of the source's rows.
		tooEarly := p.comparison.Coverage().Unfinished && p.comparison.Describe().Schema.Absent != ""
		return p.repair == nil || p.task.Err != nil || tooEarly
	}
	runs = slices.DeleteFunc(slices.Clone(runs), skipped)
	runPhase(ctx, env, runs, (*pairRun).handOverFindings)
	runs = slices.DeleteFunc(runs, skipped)
	tables := make([]*repair.Table, len(runs))
	for i, p := range runs {
		tables[i] = p.repair
	}
	// Only the writes take a sync further, so they get some time even if the reading has used it all.
	const leastWriteTime = 2 * time.Second
	ctx, cancel := env.UntilDeadline(ctx, max(env.Deadline.Sub(env.Started)/10, leastWriteTime))
	defer cancel()
	repair.Run(ctx, env, tables)
	for _, p := range runs {
		outcome := p.repair.Finish()
		if outcome.Err == resources.ErrOutOfTime { //nolint:errorlint // Wrapped, it comes with another fault.
			outcome.Err = nil
			p.comparison.LeaveUnfinished()
		}
		if p.written != p.comparison {
			p.written.Findings().Release()
			tally.CreditSkipped(&outcome, repairedKinds(*p.pair.Write), p.comparison.Amounts(), p.written.Amounts())
		}
		p.outcome, p.task.Err = &outcome, outcome.Err
		p.task.Elapsed += outcome.Elapsed
		p.comparison.SetOutcomes(outcome.Rows)
	}
}
