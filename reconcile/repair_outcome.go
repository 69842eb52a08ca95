package reconcile

import (
	"bytes"

	"github.com/reconcile/reconcile/reconcile/value"
)

// mostRejections is the number of rejections that a result lists. All are counted.
const mostRejections = 1000

// rejections counts rows that were not written, and keeps the first.
type rejections struct {
	count int64
	first []Rejection
}

func keepFirst(list []Rejection, more ...Rejection) []Rejection {
	return append(list, more[:min(len(more), mostRejections-len(list))]...)
}

func (r *rejections) merge(other rejections) {
	r.count, r.first = r.count+other.count, keepFirst(r.first, other.first...)
}

// outcome is what became of some findings.
type outcome struct {
	// resolved rows turned out to need no write, and gone ones were missing until the source lost them too.
	written, resolved, gone int64
	// leftFilter counts the updated rows that the target's filter no longer selects.
	leftFilter int64
	// blocked rows are rejected unless a later round takes them. They are held in waiting.
	rejected, blocked rejections
	waiting           *sorter
	// unsent has a record for each finding that was rejected or blocked. It is nil where no one asks.
	unsent *sorter
}

func (s *step) newOutcome() outcome { return outcome{waiting: s.env.memory.newSorter()} }

// absorb moves another outcome into o.
func (o *outcome) absorb(other *outcome) error {
	o.written, o.resolved = o.written+other.written, o.resolved+other.resolved
	o.gone, o.leftFilter = o.gone+other.gone, o.leftFilter+other.leftFilter
	o.rejected.merge(other.rejected)
	o.blocked.merge(other.blocked)
	defer func() {
		other.release()
		*other = outcome{waiting: other.waiting}
	}()
	if err := other.waiting.finish(); err != nil {
		return err
	}
	return other.waiting.each(o.waiting.addRecord)
}

func (o *outcome) release() {
	for _, rows := range []*sorter{o.waiting, o.unsent} {
		if rows != nil {
			rows.reset()
		}
	}
}

// reject notes a finding that is not written.
func (s *step) reject(o *outcome, f finding, why Refusal) error {
	list := &o.rejected
	if why.Blocked {
		list = &o.blocked
	}
	if list.count++; len(list.first) < mostRejections {
		var hidden value.Cells
		key := s.layout.hide(&hidden, s.narrow(f.anyRow()))
		if len(s.layout.key) > 0 {
			key = key.Pick(nil, s.layout.key)
		}
		list.first = append(list.first, Rejection{Key: bytes.Clone(key), Reason: why.Reason})
	}
	if o.unsent != nil {
		if err := o.unsent.add(f.key, nil); err != nil {
			return err
		}
	}
	if !why.Blocked {
		return nil
	}
	return o.waiting.add(f.key, f.appendTo(nil))
}

// refuse rejects a finding for a reason that no later write can remove.
func (s *step) refuse(o *outcome, f finding, reason string) {
	_ = s.reject(o, f, Refusal{Reason: reason}) // Only spooling can fail.
}

// addFinding adds a finding, which it encodes in *buffer.
func (s *sorter) addFinding(buffer *[]byte, f finding) error {
	*buffer = f.appendTo((*buffer)[:0])
	return s.add(f.key, *buffer)
}
