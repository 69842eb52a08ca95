package repair

import (
	"cmp"
	"slices"
	"time"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/diff"
	"github.com/reconcile/reconcile/reconcile/internal/extsort"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
)

// Outcome is what became of a table's findings.
type Outcome struct {
	// Planned is set where nothing was written, and Writes counts what would have been.
	Planned bool
	Writes  drift.Writes
	// Rejections holds the first of the rejected rows.
	Rejections []drift.Rejection
	// RejectionGroups counts them all by reason, the commonest first. generalReasons has each group's without values.
	RejectionGroups []drift.RejectionGroup
	generalReasons  []string
	// Rows says what became of each finding. The caller resets its sorters.
	Rows []diff.Outcomes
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
	// Growth is the number of rows that the source and the target are known to have gained,
	// or lost, since the comparison.
	Growth [2]int64

	Err     error
	Elapsed time.Duration
}

// Finish ends the repair, frees what it holds, and returns its outcome. Call it once.
func (t *Table) Finish() Outcome {
	o := Outcome{
		Planned:     t.plansOnly(),
		Created:     t.created,
		CreateTable: t.createTable,
		Undo:        t.undoPath,
		Warnings:    t.warnings,
		Writes: drift.Writes{
			Inserted: t.total(dataset.Insert),
			Updated:  t.total(dataset.Update),
			Deleted:  t.total(dataset.Delete),
		},
		Attempted: !t.plansOnly() && len(t.passes) > 0,
		Err:       t.task.Err,
		Elapsed:   t.task.Elapsed,
	}
	o.Triggered = o.Attempted && t.info.Triggered
	for _, operation := range writeOrder {
		rows := diff.Outcomes{Status: repairs[operation], Usual: drift.NotWritten}
		if p := t.passes[operation]; p != nil {
			o.add(operation, &p.tally)
			rows.Usual = p.usualOutcome()
			rows.Exceptions = o.takeExceptions(&p.tally)
			p.release()
		}
		o.Rows = append(o.Rows, rows)
	}
	slices.SortStableFunc(o.RejectionGroups, func(a, b drift.RejectionGroup) int { return cmp.Compare(b.Rows, a.Rows) })
	if t.created {
		o.Repaired.Schema = 1
	} else if t.creates {
		o.Unwritten.Schema = 1
	}
	return o
}

// add takes in the tally of one operation. Rows that are still blocked are now rejected.
func (o *Outcome) add(operation dataset.Operation, counts *tally) {
	counts.rejected.merge(&counts.blocked)
	o.Writes.Add(drift.Writes{Rejected: counts.rejected.count, Gone: counts.gone, Skipped: counts.skipped})
	kind := repairs[operation]
	if o.Planned {
		*o.Unwritten.Of(kind) = counts.rejected.count + counts.written
		return
	}
	*o.Unwritten.Of(kind), *o.Repaired.Of(kind) = counts.rejected.count, counts.written+counts.skipped+counts.gone
	o.LeftFilter += counts.leftFilter
	switch operation {
	case dataset.Insert:
		o.Growth[mapping.Source] -= counts.gone
		o.Growth[mapping.Target] += counts.written + counts.skipped
	case dataset.Delete:
		o.Growth[mapping.Target] -= counts.written
	}
}

// takeExceptions moves the rows that were not written out of a tally, and notes the reasons of the rejected ones.
func (o *Outcome) takeExceptions(counts *tally) *extsort.Sorter {
	var all rowLog
	all.merge(&counts.rejected)
	all.merge(&counts.needless)
	if all.rows != nil {
		o.Err = cmp.Or(o.Err, all.err, all.rows.Finish(), o.addRejections(all.rows))
	}
	return all.rows
}

// usualOutcome returns what became of the rows of a finished pass that are in none of its logs.
func (p *writePass) usualOutcome() drift.Outcome {
	found, done, planned := p.table.found.Missing, drift.Inserted, drift.ToInsert
	switch p.operation {
	case dataset.Update:
		found, done, planned = p.table.found.Changed, drift.Updated, drift.ToUpdate
	case dataset.Delete:
		found, done, planned = p.table.found.Extra, drift.Deleted, drift.ToDelete
	default:
	}
	whole := p.written+p.rejected.count+p.skipped+p.gone == found
	switch {
	case whole && p.table.plansOnly():
		return planned
	case whole:
		return done
	case p.table.plansOnly() || p.waiting == nil:
		return drift.NotWritten
	}
	return drift.Unconfirmed
}
