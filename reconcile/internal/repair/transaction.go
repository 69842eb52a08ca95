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
	// maxRowWaits bounds how often it does so because reading the target was slow, which need not be a wait.
	maxRowWaits = 3
	// maxRollbacks keeps an erratic trigger from starving a batch.
	maxRollbacks = 20
)

// writeBatch is the findings of one transaction.
type writeBatch struct {
	findings *extsort.Sorter
	// size is the number of findings that it began with.
	size int64
	// freshUntil is when its reading of the source becomes too old to write from. It is zero for a file.
	freshUntil time.Time
	// staleReads counts the readings that became too old.
	staleReads int
	// bulk is nil for a batch that is read again row by row.
	bulk *bulkInsert
	// sent is called when a fill has only to be proved.
	sent func()
	// unackedRows is the number of rows in a commit that got no answer.
	unackedRows int64
	// outcome holds what is certain, whatever becomes of the transaction.
	tally
	key, encoded []byte
}

func (s *writePass) newBatch() *writeBatch {
	return &writeBatch{findings: s.table.env.Memory.NewSorter(), tally: s.newTally()}
}

func (b *writeBatch) stale() bool { return !b.freshUntil.IsZero() && time.Now().After(b.freshUntil) }

func (b *writeBatch) release() {
	b.findings.Reset()
	b.tally.release()
}

var (
	errStale = errors.New("the source must be read again")
	errBusy  = errors.New(
		"target: the table's lock never came while the reading of the source was fresh; another run is writing to it",
	)
	errAltered = errors.New("the target altered a row")
)

// commit writes a batch. When the target turns out to alter rows, it rolls back and starts again without them.
func (s *writePass) commit(ctx context.Context, b *writeBatch) (err error) {
	defer s.table.meter.Add(b.size)
	for rollbacks := 0; b.findings.Len() > 0 && err == nil; {
		err = s.transact(ctx, b)
		switch {
		case errors.Is(err, errStale) && b.staleReads == maxStaleReads:
			err = errBusy
		case errors.Is(err, errStale):
			b.staleReads, b.bulk = b.staleReads+1, nil
			err = s.rereadSource(ctx, b)
		case errors.Is(err, errAltered) && rollbacks < maxRollbacks:
			rollbacks, err = rollbacks+1, nil
		case err != nil:
			err = fmt.Errorf("target: %w", err)
		}
	}
	s.tallyMu.Lock()
	defer s.tallyMu.Unlock()
	return errors.Join(err, s.merge(&b.tally))
}

// transact empties the batch if it commits. It can be repeated safely after any
// fault, even one that hides whether it did, because it reads the target first.
func (s *writePass) transact(ctx context.Context, b *writeBatch) error {
	return work.RetryCall(ctx, func() error {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		ctx, stop := withGrace(ctx)
		defer stop()
		o := s.newTally()
		defer o.release()
		err := s.table.writer.Transact(ctx, s.overlaps(b), func(tx dataset.Transaction) error {
			if b.stale() {
				return errStale
			}
			if err := s.apply(ctx, tx, b, &o); err != nil {
				return err
			}
			credited := min(b.unackedRows, o.skipped)
			o.written, o.skipped = o.written+credited, o.skipped-credited
			b.unackedRows = o.written
			return nil
		})
		if err != nil {
			return err
		}
		b.findings.Reset()
		return b.merge(&o)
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

// apply is the work under the lock: read again, check the fit, write, read back, save the old rows.
func (s *writePass) apply(ctx context.Context, tx dataset.Transaction, b *writeBatch, o *tally) error {
	if b.bulk != nil {
		return s.applyBulkInsert(ctx, tx, b, o)
	}
	changes, err := s.rereadTarget(ctx, tx.Reader(s.operation != dataset.Insert), b.findings, o)
	if err != nil {
		return err
	}
	defer changes.Reset()
	if s.indexed[mapping.Target] && b.stale() && b.staleReads < maxRowWaits {
		return errStale // The application may have held one of the rows.
	}
	// On a table that cannot roll back, a write commits as it is made.
	saveFirst := s.table.info.NonTransactional && s.operation != dataset.Insert
	if saveFirst {
		if err := s.saveUndo(changes); err != nil {
			return err
		}
	}
	o.unsent = s.table.env.Memory.NewSorter()
	err = s.inGroups(changes, o, func(c *changeGroup) error { return tx.Apply(ctx, c.changes, c.refuse) })
	if err != nil || o.written == 0 {
		return err
	}
	proved, altered := s.table.env.Memory.NewSorter(), s.newTally()
	defer proved.Reset()
	defer altered.release()
	o.leftFilter, err = s.readBack(ctx, tx, changes, o.unsent, func(f diff.Row, stored []byte, fault error) error {
		if fault != nil {
			return s.reject(&altered, f, refusalFor(fault))
		}
		f.Rows[mapping.Source] = stored
		if s.table.undo == nil || saveFirst {
			return nil
		}
		return f.AddTo(proved, &b.encoded)
	})
	switch {
	case err != nil:
		return err
	case altered.rejected.count == 0:
		return errors.Join(proved.Finish(), s.saveUndo(proved))
	case s.table.info.NonTransactional:
		o.written -= altered.rejected.count
		err = fmt.Errorf(
			"the table cannot roll back, and has stored %d rows with other values than were sent: look for a trigger",
			altered.rejected.count,
		)
		return errors.Join(err, b.merge(o), b.merge(&altered))
	}
	return s.dropAlteredRows(ctx, tx, b, changes, o, &altered)
}

// dropAlteredRows leaves in the batch only the rows that were stored faithfully, and asks for a rollback.
func (s *writePass) dropAlteredRows(
	ctx context.Context,
	tx dataset.Transaction,
	b *writeBatch,
	changes *extsort.Sorter,
	o, altered *tally,
) error {
	faithful := s.table.env.Memory.NewSorter()
	altered.rejected = rejections{}
	_, err := s.readBack(ctx, tx, changes, o.unsent, func(f diff.Row, _ []byte, fault error) error {
		if fault != nil {
			why := refusalFor(fault)
			why.Blocked = s.table.info.Triggered // A trigger may want rows of other tables first.
			return s.reject(altered, f, why)
		}
		return f.AddTo(faithful, &b.encoded)
	})
	err = errors.Join(err, faithful.Finish())
	if err != nil {
		faithful.Reset()
		return err
	}
	b.findings.Reset()
	b.findings, o.written, o.leftFilter = faithful, 0, 0
	if err := errors.Join(b.merge(o), b.merge(altered)); err != nil {
		return err
	}
	return errAltered
}
