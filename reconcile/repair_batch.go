package reconcile

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	// commitGrace is how long the batch in hand may take once the run is cancelled.
	commitGrace = 10 * time.Second
	// freshFor is how long a reading of the source serves, should the lock be slow to come.
	freshFor = 2 * time.Second
	// mostStaleReads bounds how often a batch reads the source again because the lock was slow to come.
	mostStaleReads = 30
	// mostRowWaits bounds how often it does so because reading the target was slow, which need not be a wait.
	mostRowWaits = 3
	// mostRollbacks keeps an erratic trigger from starving a batch.
	mostRollbacks = 20
)

// writeBatch is the findings of one transaction.
type writeBatch struct {
	findings *sorter
	// size is the number of findings that it began with.
	size int64
	// freshUntil is when its reading of the source becomes too old to write from. It is zero for a file.
	freshUntil time.Time
	// staleReads counts the readings that became too old.
	staleReads int
	// fill is nil for a batch that is read again row by row.
	fill *fill
	// sent is called when a fill has only to be proved.
	sent func()
	// doubtful is the number of rows in a commit that got no answer.
	doubtful int64
	// outcome holds what is certain, whatever becomes of the transaction.
	outcome
	key, encoded []byte
}

func (s *step) newBatch() *writeBatch {
	return &writeBatch{findings: s.env.memory.newSorter(), outcome: s.newOutcome()}
}

func (b *writeBatch) stale() bool { return !b.freshUntil.IsZero() && time.Now().After(b.freshUntil) }

func (b *writeBatch) release() {
	b.findings.reset()
	b.outcome.release()
}

var (
	errStale   = errors.New("the source must be read again")
	errBusy    = errors.New("target: the table's lock never came while the reading of the source was fresh; another run is writing to it")
	errAltered = errors.New("the target altered a row")
)

// commit writes a batch. When the target turns out to alter rows, it rolls back and starts again without them.
func (s *step) commit(ctx context.Context, b *writeBatch) (err error) {
	defer s.meter.done.Add(b.size)
	for rollbacks := 0; b.findings.count > 0 && err == nil; {
		switch err = s.transact(ctx, b); {
		case errors.Is(err, errStale) && b.staleReads == mostStaleReads:
			err = errBusy
		case errors.Is(err, errStale):
			b.staleReads, b.fill = b.staleReads+1, nil
			err = s.refresh(ctx, b)
		case errors.Is(err, errAltered) && rollbacks < mostRollbacks:
			rollbacks, err = rollbacks+1, nil
		case err != nil:
			err = fmt.Errorf("target: %w", err)
		}
	}
	s.absorbing.Lock()
	defer s.absorbing.Unlock()
	return errors.Join(err, s.absorb(&b.outcome))
}

// transact empties the batch if it commits. It can be repeated safely after any
// fault, even one that hides whether it did, because it reads the target first.
func (s *step) transact(ctx context.Context, b *writeBatch) error {
	_, err := retry(ctx, func() (struct{}, error) {
		if ctx.Err() != nil {
			return struct{}{}, context.Cause(ctx)
		}
		ctx, stop := withGrace(ctx)
		defer stop()
		o := s.newOutcome()
		defer o.release()
		err := s.writer.Transact(ctx, s.overlaps(b), func(tx Transaction) error {
			if b.stale() {
				return errStale
			}
			if err := s.apply(ctx, tx, b, &o); err != nil {
				return err
			}
			credited := min(b.doubtful, o.resolved)
			o.written, o.resolved = o.written+credited, o.resolved-credited
			b.doubtful = o.written
			return nil
		})
		if err != nil {
			return struct{}{}, err
		}
		b.findings.reset()
		return struct{}{}, b.absorb(&o)
	})
	return err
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
func (s *step) apply(ctx context.Context, tx Transaction, b *writeBatch, o *outcome) error {
	if b.fill != nil {
		return s.applyFill(ctx, tx, b, o)
	}
	changes, err := s.confirm(ctx, tx.Reader(s.kind != Missing), b.findings, o)
	if err != nil {
		return err
	}
	defer changes.reset()
	if s.indexed[target] && b.stale() && b.staleReads < mostRowWaits {
		return errStale // The application may have held one of the rows.
	}
	// On a table that cannot roll back, a write commits as it is made.
	saveFirst := s.traits.Irreversible && s.kind != Missing
	if saveFirst {
		if err := s.saveUndo(changes); err != nil {
			return err
		}
	}
	o.unsent = s.env.memory.newSorter()
	err = s.inChunks(changes, o, func(c *chunk) error { return tx.Apply(ctx, c.changes, c.refuse) })
	if err != nil || o.written == 0 {
		return err
	}
	proved, altered := s.env.memory.newSorter(), s.newOutcome()
	defer proved.reset()
	defer altered.release()
	o.leftFilter, err = s.readBack(ctx, tx, changes, o.unsent, func(f finding, stored []byte, fault error) error {
		if fault != nil {
			return s.reject(&altered, f, Refusal{Reason: fault.Error()})
		}
		if f.rows[source] = stored; s.undo == nil || saveFirst {
			return nil
		}
		return proved.addFinding(&b.encoded, f)
	})
	switch {
	case err != nil:
		return err
	case altered.rejected.count == 0:
		return errors.Join(proved.finish(), s.saveUndo(proved))
	case s.traits.Irreversible:
		o.written -= altered.rejected.count
		err = fmt.Errorf("the table cannot roll back, and has stored %d rows with other values than were sent: look for a trigger", altered.rejected.count)
		return errors.Join(err, b.absorb(o), b.absorb(&altered))
	}
	return s.withdraw(ctx, tx, b, changes, o, &altered)
}

// withdraw leaves in the batch only the rows that were stored faithfully, and asks for a rollback.
func (s *step) withdraw(ctx context.Context, tx Transaction, b *writeBatch, changes *sorter, o, altered *outcome) error {
	faithful := s.env.memory.newSorter()
	altered.rejected = rejections{}
	_, err := s.readBack(ctx, tx, changes, o.unsent, func(f finding, _ []byte, fault error) error {
		if fault != nil {
			return s.reject(altered, f, Refusal{Reason: fault.Error(), Blocked: s.traits.Triggered})
		}
		return faithful.addFinding(&b.encoded, f)
	})
	if err = errors.Join(err, faithful.finish()); err != nil {
		faithful.reset()
		return err
	}
	b.findings.reset()
	b.findings, o.written, o.leftFilter = faithful, 0, 0
	if err := errors.Join(b.absorb(o), b.absorb(altered)); err != nil {
		return err
	}
	return errAltered
}
