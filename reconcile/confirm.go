package reconcile

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reconcile/reconcile/reconcile/internal/mapping"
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
		changed, err := p.changedOtherwise(ctx, writtenAt)
		if err != nil || !changed {
			return err
		}
		return p.compareAgain(ctx)
	})
}

// expectedRows returns the number of rows that each side has if nothing has changed it that the run does not know of.
func (p *pairRun) expectedRows() [2]int64 {
	counts := p.comparison.Counts()
	if p.outcome == nil {
		return [2]int64{counts.Source, counts.Target}
	}
	return [2]int64{counts.Source + p.outcome.Growth[mapping.Source], counts.Target + p.outcome.Growth[mapping.Target]}
}

// changedOtherwise reports whether a side has been altered or has lost rows, as by
// TRUNCATE, or whether an update took a row out of the target's filter.
func (p *pairRun) changedOtherwise(ctx context.Context, asOf time.Time) (bool, error) {
	if p.outcome.LeftFilter > 0 {
		return true, nil
	}
	altered, err := p.comparison.Altered(ctx, asOf)
	if altered || err != nil {
		return altered, err
	}
	if coverage := p.comparison.Coverage(); coverage.ChangeColumn != "" || !coverage.PassBegan.IsZero() {
		return false, nil // The counts are not those of the tables as this run found them.
	}
	expected := p.expectedRows()
	if recent, windowed := p.comparison.RecentTargetRows(); windowed {
		// Only recent rows are counted. A row that is written takes its time from the source.
		writes := p.outcome.Writes
		expected = [2]int64{writes.Inserted, recent + writes.Inserted - writes.Updated - writes.Deleted}
	}
	return p.comparison.HasFewerRows(ctx, expected)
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

// driftAfter returns the drift that the second comparison found, given what the run expected to leave.
// Rows that a live source has gained meanwhile are left to the next run, as they are without a second comparison.
func (p *pairRun) driftAfter(expected Amounts) Amounts {
	found, counts, rows := p.again.Amounts(), p.again.Counts(), p.expectedRows()
	gained := counts.Source - rows[mapping.Source]
	targetAsExpected := counts.Target == rows[mapping.Target] && found.Extra <= expected.Extra
	// Within one database, a trigger of the target may have added the source's rows.
	sourceDatabase, _, _ := strings.Cut(address(p.pair.Source), "#")
	targetDatabase, _, _ := strings.Cut(address(p.pair.Target), "#")
	if gained > 0 && targetAsExpected && sourceDatabase != targetDatabase {
		found.Missing = max(found.Missing-gained, min(found.Missing, expected.Missing))
	}
	return found
}
