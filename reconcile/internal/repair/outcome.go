package repair

import (
	"time"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
)

// Outcome is what became of a table's findings.
type Outcome struct {
	// Planned is set where nothing was written, and Writes counts what would have been.
	Planned bool
	Writes  drift.Writes
	// Rejections holds the first of the rejected rows.
	Rejections []drift.Rejection
	// Repaired is the drift that is gone, and Unwritten that which was rejected or only planned.
	Repaired, Unwritten drift.Amounts
	// Created is set if the target was created. CreateTable is the statement that did so, or would.
	Created     bool
	CreateTable string
	// Undo is the path of the undo script, if there is one.
	Undo     string
	Warnings []string

	// Attempted is set if any row was to be written for real, and Triggered if that may have fired a trigger.
	Attempted, Triggered bool
	// LeftFilter counts the updated rows that the target's filter no longer selects.
	LeftFilter int64
	// Growth is the number of rows that the source and the target are known to have gained, or lost, since the
	// comparison.
	Growth [2]int64

	Err     error
	Elapsed time.Duration
}

// Outcome ends the repair, and frees what it holds.
func (r *Table) Outcome() Outcome {
	o := Outcome{
		Planned:     r.plansOnly(),
		Created:     r.created,
		CreateTable: r.createTable,
		Undo:        r.undoPath,
		Warnings:    r.warnings,
		Writes: drift.Writes{
			Inserted: r.total(dataset.Insert),
			Updated:  r.total(dataset.Update),
			Deleted:  r.total(dataset.Delete),
		},
		Attempted: !r.plansOnly() && len(r.passes) > 0,
		Err:       r.task.Err,
		Elapsed:   r.task.Elapsed,
	}
	o.Triggered = o.Attempted && r.info.Triggered
	for _, operation := range writeOrder {
		if s := r.passes[operation]; s != nil {
			s.release()
			o.add(operation, &s.tally)
		}
	}
	if r.created {
		o.Repaired.Schema = 1
	} else if r.creates {
		o.Unwritten.Schema = 1
	}
	return o
}

// add takes in the tally of one operation. Rows that are still blocked are now rejected.
func (o *Outcome) add(operation dataset.Operation, t *tally) {
	t.rejected.merge(t.blocked)
	o.Writes.Add(drift.Writes{Rejected: t.rejected.count, Gone: t.gone, Skipped: t.skipped})
	o.Rejections = keepFirst(o.Rejections, t.rejected.first...)
	kind := repairs[operation]
	if o.Planned {
		*o.Unwritten.Of(kind) = t.rejected.count + t.written
		return
	}
	*o.Unwritten.Of(kind), *o.Repaired.Of(kind) = t.rejected.count, t.written+t.skipped+t.gone
	o.LeftFilter += t.leftFilter
	switch operation {
	case dataset.Insert:
		o.Growth[mapping.Source] -= t.gone
		o.Growth[mapping.Target] += t.written + t.skipped
	case dataset.Delete:
		o.Growth[mapping.Target] -= t.written
	}
}
