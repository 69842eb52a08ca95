package repair

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/diff"
	"github.com/reconcile/reconcile/reconcile/internal/extsort"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/work"
)

const (
	// commitGrace is how long the batch in hand may take once the run is cancelled.
	commitGrace = 10 * time.Second
	// freshFor is how long a reading of the source serves, should the lock be slow to come.
	freshFor = 2 * time.Second
	// maxStaleReads bounds how often a batch reads the source again because the lock was slow to come.
	maxStaleReads = 30
	// maxRowWaits bounds how often it does so because reading the target was slow. That may be a wait for a row's
	// lock, but may also be slow every time.
	maxRowWaits = 3
	// maxRollbacks keeps an erratic trigger from starving a batch.
	maxRollbacks = 20
)

// writeBatch is the findings of one transaction, or of several if it has to give way.
type writeBatch struct {
	findings *extsort.Sorter
	// later has the parts of the batch that are put off until findings is written, the next one last.
	later []batchPart
	// blockedSince is when findings, which cannot be divided, first met a lock. resume ends the pause that began then.
	blockedSince time.Time
	resume       func()
	// size is the number of findings that it began with.
	size int64
	// freshUntil is when its reading of the source becomes too old to write from. It is zero for a file.
	freshUntil time.Time
	// staleReads counts the readings that became too old.
	staleReads int
	// bulk is nil for a batch that is read again row by row.
	bulk *bulkInsert
	// sent is called when a bulk insert has only to be verified.
	sent func()
	// unackedRows is the number of rows in a commit that got no answer.
	unackedRows int64
	// tally holds what is certain, whatever becomes of the transaction.
	tally
	key, encoded []byte
}

func (p *writePass) newBatch() *writeBatch {
	return &writeBatch{findings: p.table.env.Memory.NewSorter(), tally: p.newTally()}
}

func (b *writeBatch) stale() bool { return !b.freshUntil.IsZero() && time.Now().After(b.freshUntil) }

func (b *writeBatch) release() {
	b.findings.Reset()
	for _, part := range b.later {
		part.findings.Reset()
	}
	b.tally.release()
}

var (
	errStale = errors.New("the source must be read again")
	errBusy  = errors.New(
		"target: the table's lock never came while the reading of the source was fresh; another run is writing to it")
	errRowsAltered = errors.New("the target altered a row")
)

// commit writes a batch, in several transactions if it has to give way.
func (p *writePass) commit(ctx context.Context, b *writeBatch) error {
	defer p.table.meter.Add(b.size)
	err := p.commitPart(ctx, b)
	for err == nil && b.nextPart() {
		err = p.commitPart(ctx, b)
	}
	p.tallyMu.Lock()
	defer p.tallyMu.Unlock()
	return errors.Join(err, p.merge(&b.tally))
}

// commitPart writes b.findings, or puts some of them off. When the target turns out to alter rows, it rolls back and
// starts again without them.
func (p *writePass) commitPart(ctx context.Context, b *writeBatch) (err error) {
	defer b.unblock()
	for rollbacks := 0; b.findings.Len() > 0 && err == nil; {
		if err := p.ready(ctx, b); err != nil || b.findings.Len() == 0 {
			return err
		}
		err = p.transact(ctx, b)
		switch {
		case errors.Is(err, errStale) && b.staleReads == maxStaleReads:
			err = errBusy
		case errors.Is(err, errStale):
			b.staleReads++
			err = p.rereadSource(ctx, b)
		case errors.Is(err, dataset.ErrLocked), errors.Is(err, errTooLong):
			err = p.giveWay(ctx, b, err)
		case errors.Is(err, errRowsAltered) && rollbacks < maxRollbacks:
			rollbacks, err = rollbacks+1, nil
		case err != nil:
			err = fmt.Errorf("target: %w", err)
		}
	}
	return err
}

// ready waits until the target may be written to, and sees that the batch is then small enough and fresh.
func (p *writePass) ready(ctx context.Context, b *writeBatch) error {
	if err := work.RetryCall(ctx, func() error { return p.table.writer.Throttle(ctx) }); err != nil {
		return fmt.Errorf("target: %w", err)
	}
	for limit := p.maxRows.Load(); limit > 0 && b.findings.Len() > limit && b.bulk == nil; {
		if err := p.divide(b); err != nil {
			return err
		}
	}
	if b.stale() {
		return p.rereadSource(ctx, b)
	}
	return nil
}

// transact empties the batch if it commits. It can be repeated safely after any
// fault, even one that hides whether it did, because it reads the target first.
func (p *writePass) transact(ctx context.Context, b *writeBatch) error {
	return work.RetryCall(ctx, func() error {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		graced, stop := withGrace(ctx)
		defer stop()
		counts, unacked := p.newTally(), b.unackedRows
		defer counts.release()
		locking := dataset.Locking{Shared: p.concurrent(b), BlockedSince: b.blockedSince}
		err := p.table.writer.Transact(graced, locking, func(tx dataset.Transaction) error {
			if b.stale() {
				return errStale
			}
			if err := p.applyInTime(graced, ctx.Done(), tx, b, &counts); err != nil {
				return err
			}
			credited := min(b.unackedRows, counts.skipped)
			counts.written, counts.skipped = counts.written+credited, counts.skipped-credited
			b.unackedRows = max(unacked, counts.written)
			return nil
		})
		if errors.Is(err, dataset.ErrLocked) {
			b.unackedRows = unacked
		}
		if err != nil {
			return err
		}
		b.findings.Reset()
		b.unackedRows = max(unacked-counts.written, 0)
		return b.merge(&counts)
	})
}

// withGrace returns a context that ends [commitGrace] after ctx does.
func withGrace(ctx context.Context) (context.Context, func()) {
	graced, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	unwatch := context.AfterFunc(ctx, func() { time.AfterFunc(commitGrace, func() { cancel(context.Cause(ctx)) }) })
	return graced, func() {
		unwatch()
		cancel(nil)
	}
}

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
