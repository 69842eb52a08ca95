package diff

import (
	"context"

	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/work"
	"github.com/reconcile/reconcile/reconcile/state"
	"github.com/reconcile/reconcile/reconcile/value"
)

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

// collectKeys lists the keys of the differences that have one of some statuses, and those in flight or accepted.
func (c *Comparison) collectKeys(list *keyList, kinds drift.Kind) error {
	if counts := c.findings.drifted; c.pass.room == 0 && counts != (drift.Counts{}) {
		list.room = -1
	}
	add := func(key value.Cells) error {
		list.add(key)
		if !list.complete() {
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
