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

func (t *rejections) merge(other rejections) {
	t.count, t.first = t.count+other.count, keepFirst(t.first, other.first...)
}

// tally is what became of some findings.
type tally struct {
	// skipped rows turned out to need no write, and gone ones were missing until the source lost them too.
	written, skipped, gone int64
	// leftFilter counts the updated rows that the target's filter no longer selects.
	leftFilter int64
	// blocked rows are rejected unless a later round takes them. They are held in waiting.
	rejected, blocked rejections
	waiting           *extsort.Sorter
	// unsent has a record for each finding that was rejected or blocked. It is nil where no one asks.
	unsent *extsort.Sorter
}

func (p *writePass) newTally() tally { return tally{waiting: p.table.env.Memory.NewSorter()} }

// merge moves another tally into this one.
func (counts *tally) merge(other *tally) error {
	counts.written, counts.skipped = counts.written+other.written, counts.skipped+other.skipped
	counts.gone, counts.leftFilter = counts.gone+other.gone, counts.leftFilter+other.leftFilter
	counts.rejected.merge(other.rejected)
	counts.blocked.merge(other.blocked)
	defer func() {
		other.release()
		*other = tally{waiting: other.waiting}
	}()
	if err := other.waiting.Finish(); err != nil {
		return err
	}
	return other.waiting.Each(counts.waiting.AddRecord)
}

func (counts *tally) release() {
	for _, rows := range []*extsort.Sorter{counts.waiting, counts.unsent} {
		if rows != nil {
			rows.Reset()
		}
	}
}

// reject notes a finding that is not written.
func (p *writePass) reject(counts *tally, f diff.Row, why dataset.Refusal) error {
	if why.OutsideFilter {
		why.Reason = p.table.withSinceAdvice(errOutside.Error())
	}
	list := &counts.rejected
	if why.Blocked {
		list = &counts.blocked
	}
	list.count++
	if len(list.first) < maxRejections {
		var masked value.Cells
		key := p.table.columns.Mask(&masked, p.comparedCells(f.AnyRow()))
		if len(p.table.columns.Key) > 0 {
			key = key.Pick(nil, p.table.columns.Key)
		}
		list.first = append(list.first, drift.Rejection{Key: bytes.Clone(key), Reason: why.Reason})
	}
	if counts.unsent != nil {
		if err := counts.unsent.Add(f.Key, nil); err != nil {
			return err
		}
	}
	if !why.Blocked {
		return nil
	}
	return counts.waiting.Add(f.Key, f.AppendTo(nil))
}

// rejectForGood rejects a finding for a reason that no later write can remove.
func (p *writePass) rejectForGood(counts *tally, f diff.Row, reason string) {
	_ = p.reject(counts, f, dataset.Refusal{Reason: reason}) // It can fail only to store a row for a later round.
}
