package diff

import (
	"context"
	"time"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/work"
	"github.com/reconcile/reconcile/reconcile/option"
	"github.com/reconcile/reconcile/reconcile/state"
	"github.com/reconcile/reconcile/reconcile/value"
)

// checkpointLife is how long an interrupted pass waits to be resumed. One that max_runtime has stopped waits longer.
const checkpointLife = option.DefaultFullEvery

// canResume reports whether the planned reading can stop partway, and go on in another run.
func (c *Comparison) canResume() bool { return c.readPlan.strategy == option.Ranges && c.couldResume() }

// couldResume reports whether it could if it were by ranges.
func (c *Comparison) couldResume() bool {
	return c.readPlan.chunking.Readers[mapping.Source] != nil && !c.columns.MasksKey() && c.keepsPartialFindings()
}

// keepsPartialFindings reports whether the counts and the keys that differ are all that a later run needs of a reading.
func (c *Comparison) keepsPartialFindings() bool {
	return c.listed()&drift.Equal == 0 && (c.window == nil || !c.window.everyKey)
}

func (c *Comparison) canResumeFrom(stored *state.Checkpoint) bool {
	how := c.options.Incremental
	switch {
	case stored == nil || !c.options.State.Resumes() || !c.keepsPartialFindings():
		return false
	case time.Since(stored.Saved) > checkpointLife && c.env.Deadline.IsZero():
		return false
	case stored.Cutoff.After(c.pass.checkpoint.Cutoff), stored.Writes != c.pass.writes:
		return false
	case c.pass.checkpoint.Parts.RewrittenSince(stored.Parts):
		return false
	case stored.Coverage.Scope == drift.ScopeIncremental && (how == nil || how.Full):
		return false
	}
	return stored.Done || c.canResume()
}

// emptiedSince reports whether a side has lost nearly all the rows that a pass has counted as equal, as to a TRUNCATE.
// It reads only the first few.
func (c *Comparison) emptiedSince(ctx context.Context, stored state.Checkpoint) (bool, error) {
	const mostRows = 100
	wanted := min((stored.Counts.Equal+1)/2, mostRows)
	if wanted == 0 {
		return false, nil
	}
	var rows [2]int64
	err := mapping.OnBothSides(ctx, func(ctx context.Context, n int) error {
		count := func(value.Cells) error {
			rows[n]++
			if rows[n] >= wanted {
				return work.ErrStop
			}
			return nil
		}
		return work.IgnoreStop(work.RetryCall(ctx, func() error {
			rows[n] = 0
			if stored.Done {
				return c.columns.Sides[n].Dataset.Scan(ctx, c.firstSelection(n), count)
			}
			return c.readPlan.chunking.Readers[n].Fetch(ctx, []dataset.Range{{To: stored.Next}}, count)
		}))
	})
	return min(rows[mapping.Source], rows[mapping.Target]) < wanted, err
}

// resume takes up a pass: the counts stand, and the keys that differed are compared afresh.
func (c *Comparison) resume(ctx context.Context, stored state.Checkpoint) error {
	k := c.newCandidates()
	defer k.sorter.Reset()
	if err := k.addAll(stored.Keys); err != nil {
		return err
	}
	stored.Keys = nil
	c.pass.checkpoint, c.pass.resumed = stored, true
	c.pass.earlier = tally{agreed: stored.Counts, columns: stored.ChangedRows}
	c.findings.agreed = stored.Counts
	c.env.Meter.Add(stored.Counts.Source + stored.Counts.Target)

	d := c.newDiffer(c.findings)
	defer d.close()
	d.keys = c.pass.newKeyList()
	if err := c.compareCandidates(ctx, k, d); err != nil {
		return err
	}
	if d.keys != nil {
		c.pass.include(section{tally: d.flush(), keys: d.keys})
	}
	return nil
}

// checkpointWhole notes that the first reading is complete, so that a run that is stopped on account of another pair,
// or while it writes, need not make it again.
func (c *Comparison) checkpointWhole() error {
	p := c.pass
	p.complete = true
	if !p.takesCheckpoints() || !c.keepsPartialFindings() || p.checkpoint.Done {
		return nil
	}
	keys := &keyList{room: p.room}
	if err := c.collectKeys(keys, differing); err != nil {
		return err
	}
	p.finish(section{tally: c.findings.tally, keys: keys})
	return nil
}

// warnOfStalledDeletes tells of a pass that no number of runs will finish. Deletes wait for its end, so the checkpoint
// cannot move past more of them than it can hold.
func (c *Comparison) warnOfStalledDeletes() {
	if p := c.pass; p.unfinished && p.stalled && p.writes&drift.Extra != 0 && c.Counts().Extra > 0 {
		c.description.Warnings = append(c.description.Warnings, c.env.Spelling.Text("more rows are to be deleted "+
			"than a checkpoint can hold, so the next run will not get past them unless --max-runtime is raised"))
	}
}
