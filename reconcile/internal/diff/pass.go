package diff

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/resources"
	"github.com/reconcile/reconcile/reconcile/internal/work"
	"github.com/reconcile/reconcile/reconcile/option"
	"github.com/reconcile/reconcile/reconcile/state"
	"github.com/reconcile/reconcile/reconcile/value"
)

// checkpointLife is how long an interrupted pass waits to be resumed. One that max_runtime has stopped waits longer.
const checkpointLife = option.DefaultFullEvery

// Read makes the first reading: it goes on from a checkpoint, reads what has changed, or reads both sides by the
// planned strategy. At the run's deadline it stops without an error, and leaves the pass unfinished.
func (c *Comparison) Read(ctx context.Context) error {
	c.startFindings()
	c.takeSourceRows() // Those of an earlier comparison do not count.
	err := c.readUntilDeadline(ctx)
	if c.pass == nil || c.Coverage().Scope != drift.ScopeIncremental {
		c.takeSourceRows()
	}
	if c.window != nil {
		c.window.targetRows = c.Counts().Target
	}
	if err == nil && !c.pass.unfinished {
		err = c.compareFilteredOut(ctx)
	}
	if err == nil {
		err = c.findings.finish()
	}
	if err == nil && !c.pass.unfinished {
		err = c.checkpointWhole()
	}
	if err == nil && c.pass.unfinished && c.pass.stalled && c.pass.writes&drift.Extra != 0 && c.Counts().Extra > 0 {
		c.description.Warnings = append(c.description.Warnings, c.env.Spelling.Text("more rows are to be deleted than a "+
			"checkpoint can hold, so the next run will not get past them unless --max-runtime is raised"))
	}
	if err == nil {
		err = c.listKeys(ctx)
	}
	if err != nil {
		c.findings.Release()
		return err
	}
	c.readAt = time.Now()
	return nil
}

func (c *Comparison) readPass(ctx context.Context) error {
	late := c.env.OutOfTime()
	if err := c.beginPass(ctx); err != nil || c.pass.checkpoint.Done {
		return err
	}
	if late {
		c.pass.unfinished = true
		return nil
	}
	if c.looksUpReviewedKeys() {
		return c.readReviewedKeys(ctx)
	}
	if coverage := &c.pass.checkpoint.Coverage; coverage.Scope == drift.ScopeIncremental {
		err := c.readChanges(ctx)
		reason, untracked := errors.AsType[dataset.Untracked](err)
		if !untracked {
			return err
		}
		*coverage = drift.Coverage{Scope: drift.ScopeFull, WhyFull: explainManyChanges(reason, coverage.ChangeColumn)}
	}
	return c.readByStrategy(ctx)
}

// readUntilDeadline cuts the reading off shortly after the deadline, if it has not stopped by itself.
func (c *Comparison) readUntilDeadline(ctx context.Context) error {
	const grace = time.Second
	left := time.Until(c.env.Deadline)
	limited, cancel := c.env.UntilDeadline(ctx, max(left, 0)+grace)
	defer cancel()
	err := c.readPass(limited)
	if err == nil || !errors.Is(context.Cause(limited), resources.ErrOutOfTime) {
		return err
	}
	p := c.pass
	p.unfinished = true
	// A reading that has had most of the run's time, and starts again, would be cut off in every run.
	hopeless := p.takesCheckpoints() && left > c.env.Deadline.Sub(c.env.Started)*3/4
	switch {
	case p.checkpoint.Done, !hopeless:
	case p.checkpoint.Coverage.Scope == drift.ScopeIncremental:
		baseline := *p.baseline
		baseline.WhyFull = "an incremental run did not end within max_runtime, and only a full one can be resumed"
		p.slot.Put(state.Pair{Fingerprint: p.fingerprint, Baseline: &baseline})
	case c.canResume():
	case c.couldResume():
		c.markFailed()
	default:
		return c.env.Spelling.Errorf("it was not read within --max-runtime, which must be raised: " +
			"a reading can stop partway only if it is by key ranges, and the key is not masked")
	}
	return nil
}

// restart drops all that the pass has found.
func (c *Comparison) restart() {
	c.startFindings()
	c.pass.rewind()
	c.pass.earlier = tally{}
}

// beginPass loads the pair's state, and either resumes its pass or begins one.
func (c *Comparison) beginPass(ctx context.Context) error {
	p := &pass{writes: c.options.Writes, countsAreFinal: c.window == nil}
	c.pass = p
	if c.canResume() {
		p.deadline = c.env.Deadline
	}
	p.checkpoint = state.Checkpoint{
		Began: c.env.Started, Writes: p.writes, Coverage: drift.Coverage{Scope: c.plannedScope()},
	}
	for n, s := range c.columns.Sides {
		p.checkpoint.Parts[n] = s.Schema.PartGenerations
	}
	if c.window != nil {
		p.checkpoint.Cutoff = c.window.cutoff
	}
	if slot := c.options.State; slot != nil && c.hasNoFile() {
		stored := slot.Load()
		p.slot, p.fingerprint = slot, c.fingerprint()
		hadCheckpoint := stored.Checkpoint != nil
		p.outdated = stored.Fingerprint != p.fingerprint && stored.Baseline != nil
		if stored.Fingerprint != p.fingerprint && stored.Fingerprint != "" {
			stored = state.Pair{}
			slot.Put(stored) // It may hold keys that are now masked.
		}
		p.baseline = stored.Baseline
		if len(c.columns.Key) > 0 && !c.columns.MasksKey() {
			p.room = slot.Room()
		}
		if c.canResumeFrom(stored.Checkpoint) {
			emptied, err := c.emptiedSince(ctx, *stored.Checkpoint)
			if err != nil {
				return err
			} else if !emptied {
				return c.resume(ctx, *stored.Checkpoint)
			}
		}
		if hadCheckpoint && slot.Resumes() && (slot.CheckpointsFirst() || !c.env.Deadline.IsZero()) {
			c.description.Warnings = append(c.description.Warnings,
				"the pass has begun again, as its checkpoint was for other settings or tables, or too old")
		}
	}
	return c.chooseScope(ctx)
}

func (c *Comparison) plannedScope() drift.Scope {
	switch {
	case c.comparesKeysOnly():
		return drift.ScopeKeys
	case c.window != nil:
		return drift.ScopeWindow
	}
	return drift.ScopeFull
}

// fingerprint hashes all that decides which rows are compared, and when they are equal.
func (c *Comparison) fingerprint() string {
	hash, o := sha256.New(), c.options
	fmt.Fprintf(hash, "%q %t\n", o.Revision, o.KeysOnly)
	for _, s := range c.columns.Sides {
		fmt.Fprintf(hash, "%v %q %+v %+v\n", s.Dataset, s.Schema.Generation, s.Columns, s.Selection)
	}
	for _, rule := range o.Rules {
		fmt.Fprintf(hash, "%q %t %t %t %s\n", rule.Column, rule.Trim, rule.IgnoreCase, rule.Mask, rule.Tolerance)
	}
	if o.Since != nil {
		fmt.Fprintf(hash, "since %q\n", o.Since.Column)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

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
			if rows[n]++; rows[n] >= wanted {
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

// collectKeys lists the keys of the differences that have one of some statuses, and those in flight or accepted.
func (c *Comparison) collectKeys(list *keyList, kinds drift.Kind) error {
	if counts := c.findings.drifted; c.pass.room == 0 && counts != (drift.Counts{}) {
		list.room = -1
	}
	add := func(key value.Cells) error {
		if list.add(key); !list.complete() {
			return work.ErrStop
		}
		return nil
	}
	err := c.eachKey(c.findings.differences, kinds, add)
	if err == nil {
		err = c.eachKey(c.findings.inFlight, differing, add)
	}
	if err == nil {
		err = c.eachKey(c.findings.accepted, differing, add)
	}
	return work.IgnoreStop(err)
}

// Coverage says how much of the pair the findings stand for.
func (c *Comparison) Coverage() drift.Coverage {
	if c.pass == nil {
		return drift.Coverage{Scope: c.plannedScope()}
	}
	p := c.pass
	coverage := p.checkpoint.Coverage
	coverage.Unfinished = p.unfinished
	if p.resumed || p.unfinished {
		coverage.PassBegan = p.checkpoint.Began
	}
	if coverage.Scope == drift.ScopeFull && p.complete && !p.unfinished {
		coverage.LastFull = p.checkpoint.Began
	} else if p.baseline != nil {
		coverage.LastFull = p.baseline.LastFull
	}
	return coverage
}

// LeaveUnfinished notes that the run's time was up before all that was found had been written.
func (c *Comparison) LeaveUnfinished() { c.pass.unfinished = true }

// Repairs is what a run's writes have done about the differences.
type Repairs struct {
	// Kinds has the statuses of which every row now agrees, except those of the Rejected keys.
	Kinds    drift.Kind
	Rejected []value.Cells
	// Wrote is set if any row was inserted or updated.
	Wrote bool
	// SideEffects is set if the writes may have made rows differ that did not before.
	SideEffects bool
}

// EndPass drops the checkpoint of a pass that is finished, and moves the marks of an incremental pair.
func (c *Comparison) EndPass(ctx context.Context, repairs Repairs) error {
	p := c.pass
	if p == nil || p.slot == nil {
		return nil
	}
	if p.checkpoint.Marks == nil {
		p.slot.Put(state.Pair{})
		return nil
	}
	keys := &keyList{room: p.room}
	for _, key := range repairs.Rejected {
		keys.add(key)
	}
	if err := c.collectKeys(keys, differing&^repairs.Kinds); err != nil {
		return err
	}
	next := &state.Baseline{
		Marks: p.checkpoint.Marks, LastFull: c.Coverage().LastFull, Parts: p.checkpoint.Parts, KeySets: p.keySets,
	}
	if repairs.Wrote {
		next.Marks = c.withTargetFloor(ctx, next.Marks)
	}
	switch unlisted := p.earlier.agreed; {
	case !keys.complete() && p.room == 0:
		next.WhyFull = "the keys that differed in the last run are masked, and so were not stored"
	case !keys.complete() || unlisted.Changed+unlisted.Missing+unlisted.Extra > 0:
		next.WhyFull = "too many keys differed in the last run to store them"
	case repairs.SideEffects:
		next.WhyFull = "other rows differed after the last run's writes, through a trigger or the application"
	default:
		next.Keys = keys.keys
	}
	p.slot.Put(state.Pair{Fingerprint: p.fingerprint, Baseline: next})
	return nil
}

// AbandonPass is for a pair that has failed. It keeps the checkpoint of a reading that broke off, and drops that of
// one that was complete, which would otherwise stand in for every later run until the fault is mended.
func (c *Comparison) AbandonPass() {
	p := c.pass
	if p == nil || p.slot == nil {
		return
	}
	if p.complete || p.checkpoint.Done {
		p.slot.Put(state.Pair{Fingerprint: p.fingerprint, Baseline: p.baseline})
	}
	if !c.env.Deadline.IsZero() {
		c.markFailed()
	}
}

func (c *Comparison) markFailed() {
	stored := c.pass.slot.Load()
	stored.Fingerprint, stored.Failed = c.pass.fingerprint, true
	c.pass.slot.Put(stored)
}

// FailedLastTime returns the pair's [state.Pair.Failed].
func (c *Comparison) FailedLastTime() bool {
	return c.options.State != nil && c.options.State.Load().Failed
}
