package repair

import (
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/diff"
	"github.com/reconcile/reconcile/reconcile/internal/extsort"
)

// tally is what became of some findings.
type tally struct {
	// skipped rows turned out to need no write, and gone ones were missing until the source lost them too.
	written, skipped, gone int64
	// leftFilter counts the updated rows that the target's filter no longer selects.
	leftFilter int64
	// blocked rows are rejected unless a later round takes them. They are held in waiting.
	rejected, blocked rowLog
	waiting           *extsort.Sorter
	// needless logs the rows that are skipped or gone.
	needless rowLog
	// unsent has a record for each finding that was rejected or blocked. It is nil where no one asks.
	unsent *extsort.Sorter
}

func (p *writePass) newTally() tally { return tally{waiting: p.table.env.Memory.NewSorter()} }

// merge moves another tally into this one.
func (counts *tally) merge(other *tally) error {
	counts.written, counts.skipped = counts.written+other.written, counts.skipped+other.skipped
	counts.gone, counts.leftFilter = counts.gone+other.gone, counts.leftFilter+other.leftFilter
	counts.rejected.merge(&other.rejected)
	counts.blocked.merge(&other.blocked)
	counts.needless.merge(&other.needless)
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
	counts.rejected.reset()
	counts.blocked.reset()
	counts.needless.reset()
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
	outcome := drift.Rejected
	if p.table.plansOnly() {
		outcome = drift.ToReject
	}
	p.log(list, f, outcome, why.Reason)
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

// skip notes a finding on which the two sides have come to agree.
func (p *writePass) skip(counts *tally, f diff.Row) {
	counts.skipped++
	p.log(&counts.needless, f, drift.Skipped, "")
}

// noteGone notes a missing row that the source no longer has.
func (p *writePass) noteGone(counts *tally, f diff.Row) {
	counts.gone++
	p.log(&counts.needless, f, drift.Gone, "")
}
