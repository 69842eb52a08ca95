package repair

import (
	"context"
	"errors"
	"fmt"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/diff"
	"github.com/reconcile/reconcile/reconcile/internal/extsort"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
)

// apply is the work under the lock: read again, check the values, write, read back, save the old rows.
func (p *writePass) apply(ctx context.Context, tx dataset.Transaction, b *writeBatch, counts *tally) error {
	if b.bulk != nil {
		return p.applyBulkInsert(ctx, tx, b, counts)
	}
	changes, err := p.rereadTarget(ctx, tx.Reader(p.operation != dataset.Insert), b.findings, counts)
	if err != nil {
		return err
	}
	defer changes.Reset()
	if p.indexed[mapping.Target] && b.stale() && b.staleReads < maxRowWaits {
		return errStale // The application may have held one of the rows.
	}
	// On a table that cannot roll back, a write commits as it is made.
	saveFirst := p.table.info.NonTransactional && p.operation != dataset.Insert
	if saveFirst {
		if err := p.saveUndo(changes); err != nil {
			return err
		}
	}
	counts.unsent = p.table.env.Memory.NewSorter()
	err = p.inGroups(changes, counts, func(c *changeGroup) error { return tx.Apply(ctx, c.changes, c.refuse) })
	if err != nil || counts.written == 0 {
		return err
	}
	verified, altered := p.table.env.Memory.NewSorter(), p.newTally()
	defer verified.Reset()
	defer altered.release()
	sortStored := func(f diff.Row, stored []byte, fault error) error {
		if fault != nil {
			return p.reject(&altered, f, refusalFor(fault))
		}
		f.Rows[mapping.Source] = stored
		if p.table.undo == nil || saveFirst {
			return nil
		}
		return f.AddTo(verified, &b.encoded)
	}
	counts.leftFilter, err = p.readBack(ctx, tx, changes, counts.unsent, sortStored)
	switch {
	case err != nil:
		return err
	case altered.rejected.count == 0:
		return errors.Join(verified.Finish(), p.saveUndo(verified))
	case p.table.info.NonTransactional:
		counts.written -= altered.rejected.count
		err = fmt.Errorf(
			"the table cannot roll back, and has stored %d rows with other values than were sent: look for a trigger",
			altered.rejected.count)
		return errors.Join(err, b.merge(counts), b.merge(&altered))
	}
	return p.dropAlteredRows(ctx, tx, b, changes, counts, &altered)
}

// dropAlteredRows leaves in the batch only the rows that were stored as they were sent, and asks for a rollback.
func (p *writePass) dropAlteredRows(
	ctx context.Context,
	tx dataset.Transaction,
	b *writeBatch,
	changes *extsort.Sorter,
	counts, altered *tally,
) error {
	intact := p.table.env.Memory.NewSorter()
	altered.rejected.reset()
	_, err := p.readBack(ctx, tx, changes, counts.unsent, func(f diff.Row, _ []byte, fault error) error {
		if fault != nil {
			why := refusalFor(fault)
			why.Blocked = p.table.info.Triggered // A trigger may want rows of other tables first.
			return p.reject(altered, f, why)
		}
		return f.AddTo(intact, &b.encoded)
	})
	err = errors.Join(err, intact.Finish())
	if err != nil {
		intact.Reset()
		return err
	}
	b.findings.Reset()
	b.findings, counts.written, counts.leftFilter = intact, 0, 0
	if err := errors.Join(b.merge(counts), b.merge(altered)); err != nil {
		return err
	}
	return errRowsAltered
}
