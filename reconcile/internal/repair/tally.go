package repair

import (
	"bytes"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/diff"
	"github.com/reconcile/reconcile/reconcile/internal/extsort"
	"github.com/reconcile/reconcile/reconcile/value"
)

// maxRejections is the number of rejections that a result lists. All are counted.
const maxRejections = 1000

// rejections counts rows that were not written, and keeps the first.
type rejections struct {
	count int64
	first []drift.Rejection
}

func keepFirst(list []drift.Rejection, more ...drift.Rejection) []drift.Rejection {
	return append(list, more[:min(len(more), maxRejections-len(list))]...)
}

func (r *rejections) merge(other rejections) {
	r.count, r.first = r.count+other.count, keepFirst(r.first, other.first...)
}

// tally is what became of some findings.
type tally struct {
	// resolved rows turned out to need no write, and gone ones were missing until the source lost them too.
	written, skipped, gone int64
	// leftFilter counts the updated rows that the target's filter no longer selects.
	leftFilter int64
	// blocked rows are rejected unless a later round takes them. They are held in waiting.
	rejected, blocked rejections
	waiting           *extsort.Sorter
	// unsent has a record for each finding that was rejected or blocked. It is nil where no one asks.
	unsent *extsort.Sorter
}

func (s *writePass) newTally() tally { return tally{waiting: s.table.env.Memory.NewSorter()} }

// merge moves another outcome into o.
func (o *tally) merge(other *tally) error {
	o.written, o.skipped = o.written+other.written, o.skipped+other.skipped
	o.gone, o.leftFilter = o.gone+other.gone, o.leftFilter+other.leftFilter
	o.rejected.merge(other.rejected)
	o.blocked.merge(other.blocked)
	defer func() {
		other.release()
		*other = tally{waiting: other.waiting}
	}()
	if err := other.waiting.Finish(); err != nil {
		return err
	}
	return other.waiting.Each(o.waiting.AddRecord)
}

func (o *tally) release() {
	for _, rows := range []*extsort.Sorter{o.waiting, o.unsent} {
		if rows != nil {
			rows.Reset()
		}
	}
}

// reject notes a finding that is not written.
func (s *writePass) reject(o *tally, f diff.Row, why dataset.Refusal) error {
	if why.OutsideFilter {
		why.Reason = s.table.withSinceAdvice(errOutside.Error())
	}
	list := &o.rejected
	if why.Blocked {
		list = &o.blocked
	}
	list.count++
	if len(list.first) < maxRejections {
		var hidden value.Cells
		key := s.table.columns.Mask(&hidden, s.comparedCells(f.AnyRow()))
		if len(s.table.columns.Key) > 0 {
			key = key.Pick(nil, s.table.columns.Key)
		}
		list.first = append(list.first, drift.Rejection{Key: bytes.Clone(key), Reason: why.Reason})
	}
	if o.unsent != nil {
		if err := o.unsent.Add(f.Key, nil); err != nil {
			return err
		}
	}
	if !why.Blocked {
		return nil
	}
	return o.waiting.Add(f.Key, f.AppendTo(nil))
}

// refuse rejects a finding for a reason that no later write can remove.
func (s *writePass) refuse(o *tally, f diff.Row, reason string) {
	_ = s.reject(o, f, dataset.Refusal{Reason: reason}) // Only spooling can fail.
}
