package diff

import (
	"slices"
	"sync"
	"time"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/state"
	"github.com/reconcile/reconcile/reconcile/value"
)

// pass is one way through a pair, as far as this run takes it.
type pass struct {
	// slot is nil if the pair keeps no state.
	slot        *state.Slot
	fingerprint string
	// baseline is nil unless the last run has left one for the pair as it is now. outdated is set if it left another.
	baseline *state.Baseline
	outdated bool
	// room is the number of bytes of keys that may be stored. It is 0 where there is no key, or it is masked.
	room int
	// keySets is the next run's [state.Baseline.KeySets].
	keySets []dataset.KeySet
	// writes has the statuses of the rows that are to be written.
	writes drift.Kind
	// countsAreFinal is set unless the first reading finds rows to differ that a recheck is bound to find equal.
	countsAreFinal bool

	resumed bool
	// earlier is what the runs before this one have counted. It is all under agreed, since it is not read again.
	earlier tally
	// complete is set once the first reading has reached the end.
	complete, unfinished bool

	// mu guards what follows while key ranges are read.
	mu         sync.Mutex
	checkpoint state.Checkpoint
	// keyBytes is the size of the checkpoint's keys.
	keyBytes int
	// Sections end in any order, and wait here until those before them have.
	waiting     map[int]section
	nextSection int
	// stalled is set once a section could not be stored. The checkpoint then stays before it.
	stalled bool
	// deadline is when the reading is to stop, or zero.
	deadline time.Time
}

// section is what the comparison of some keys has found.
type section struct {
	tally
	// keys are those that differ.
	keys *keyList
	// next is the first key after the section.
	next value.Cells
}

func (p *pass) takesCheckpoints() bool { return p.slot != nil && p.slot.Resumes() }

// newKeyList returns a list for the keys of one section, or nil if no checkpoint can hold keys.
func (p *pass) newKeyList() *keyList {
	if !p.takesCheckpoints() || p.room == 0 {
		return nil
	}
	return &keyList{room: p.room}
}

// advance takes in the section of a number, and moves the checkpoint past all that have ended without a gap.
func (p *pass) advance(number int, s section) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stalled || s.keys == nil {
		return
	}
	if p.waiting == nil {
		p.waiting = map[int]section{}
	}
	p.waiting[number] = s
	for s, ok := p.waiting[p.nextSection]; ok; s, ok = p.waiting[p.nextSection] {
		delete(p.waiting, p.nextSection)
		p.nextSection++
		if !p.include(s) {
			p.stall()
			return
		}
		p.checkpoint.Next = s.next
		p.save()
	}
}

// include adds a section to the checkpoint. Where its keys do not fit, it keeps only the counts of their drift. It
// reports false if that will not do, because the keys are yet to be written or decided.
func (p *pass) include(s section) bool {
	c, size := &p.checkpoint, p.room-s.keys.room
	switch found := s.drifted; {
	case s.keys.complete() && p.keyBytes+size <= p.room:
		c.Keys, p.keyBytes = append(c.Keys, s.keys.keys...), p.keyBytes+size
	case p.room == 0, !p.countsAreFinal, p.writes&drift.Missing != 0 && found.Missing > 0,
		p.writes&drift.Changed != 0 && found.Changed > 0, p.writes&drift.Extra != 0 && found.Extra > 0:
		return false
	default:
		c.Counts.Add(found)
		c.ChangedRows = sumColumns(s.columns, c.ChangedRows)
	}
	c.Counts.Add(s.agreed)
	return true
}

// stall leaves half of the run's remaining time for the writes, since only they can then take the pass further.
func (p *pass) stall() {
	p.stalled, p.waiting = true, nil
	if !p.deadline.IsZero() && p.writes != 0 {
		p.deadline = p.deadline.Add(-max(time.Until(p.deadline), 0) / 2)
	}
}

func (p *pass) outOfTime() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return !p.deadline.IsZero() && time.Now().After(p.deadline)
}

// finish replaces the checkpoint by one for the whole first reading, if that can be stored.
func (p *pass) finish(whole section) {
	before := p.checkpoint
	p.rewind()
	p.checkpoint.ChangedRows = p.earlier.columns
	if p.include(whole) {
		p.checkpoint.Done = true
		p.save()
	} else {
		p.checkpoint = before
	}
}

// rewind takes the checkpoint back to the start of the pass.
func (p *pass) rewind() {
	c := &p.checkpoint
	c.Next, c.Keys, c.Counts, c.ChangedRows, p.keyBytes = nil, nil, drift.Counts{}, nil, 0
}

func (p *pass) save() {
	saved := p.checkpoint
	saved.Saved = time.Now()
	p.slot.Put(state.Pair{Fingerprint: p.fingerprint, Baseline: p.baseline, Checkpoint: &saved})
}

// sumColumns returns the sums of two lists of counts by column, of which the second may be empty.
func sumColumns(a, b []int64) []int64 {
	sums := slices.Clone(a)
	for i := range min(len(a), len(b)) {
		sums[i] += b[i]
	}
	return sums
}
