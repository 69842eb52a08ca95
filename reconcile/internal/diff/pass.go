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
	"github.com/reconcile/reconcile/reconcile/internal/resources"
	"github.com/reconcile/reconcile/reconcile/state"
)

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
	if err == nil {
		err = c.listKeys(ctx)
	}
	if err != nil {
		c.findings.Release()
		return err
	}
	c.readAt = time.Now()
	c.warnOfStalledDeletes()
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
