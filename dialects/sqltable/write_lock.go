package sqltable

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"sync"
	"time"

	"github.com/reconcile/reconcile/reconcile/dataset"
)

// briefWait is how long a batch that has been blocked before waits for a lock. It is less than the second after which
// PostgreSQL looks for a deadlock, so that the batch gives up before the application can be chosen as the victim.
const briefWait = 600 * time.Millisecond

// lockFor returns the number of the lock that every process takes to write to a table. It is never 0.
func lockFor(table string) int64 {
	hash := fnv.New64a()
	hash.Write([]byte("reconcile " + table))
	return int64(hash.Sum64()>>1) | 1
}

// transaction is for work that locks no row, and so may wait for locks as a read does.
func (w *writer) transaction(ctx context.Context, lock int64, work func(*Session) error) error {
	return w.transactionWaiting(ctx, lock, LockWait(w.table.db.options), work)
}

// transactionWaiting commits unless work fails, in which case the connection is dropped and the server rolls back.
func (w *writer) transactionWaiting(
	ctx context.Context, lock int64, wait time.Duration, work func(*Session) error,
) error {
	committed, use := false, sessionUse{secret: w.plan.Selection.Secret, firstLook: min(wait/3, firstLook)}
	err := w.table.db.session(ctx, use, func(s *Session) error {
		s.InTransaction = true
		if err := w.begin(ctx, s, lock, wait); err != nil {
			return err
		}
		if err := work(s); err != nil {
			return err
		}
		if err := s.Exec(ctx, "COMMIT"); err != nil {
			return err
		}
		committed = true
		return w.dialect.Restore(ctx, s)
	})
	if committed {
		return nil // Dropping the connection has released the lock.
	}
	return err
}

// begin does without the table's lock on a server that has none, if the table itself keeps two runs from inserting the
// same row. Updates and deletes are kept apart by the locks on their rows.
func (w *writer) begin(ctx context.Context, s *Session, lock int64, wait time.Duration) error {
	err := w.dialect.Begin(ctx, s, lock, wait)
	switch {
	case !errors.Is(err, errors.ErrUnsupported):
		return err
	case w.plan.Operations&dataset.Insert == 0, w.definition != "", w.view.uniqueKey():
		return w.dialect.Begin(ctx, s, 0, wait)
	}
	return fmt.Errorf("%w, so only a unique index on the key could keep two runs from inserting the same rows", err)
}

func (w *writer) Throttle(ctx context.Context) error { return w.table.wrap(w.table.db.Throttle(ctx)) }

func (w *writer) Transact(ctx context.Context, locking dataset.Locking, work func(dataset.Transaction) error) error {
	lock, wait, rowLock := lockFor(w.view.Relation.From), briefWait, w.syntax.RowLock
	switch {
	case w.NonTransactional: // It holds no lock between statements.
		wait = LockWait(w.table.db.options)
	case locking.BlockedSince.IsZero():
		wait, rowLock = 0, rowLock+w.syntax.NoWait
	}
	var share, lockSequences []string
	if sharing, ok := w.dialect.(SharedLocker); ok && locking.Shared {
		share, lock = []string{sharing.Lock(lock, true, wait)}, 0
		// Of two that move a sequence at once, the later could move it back.
		lockSequences = []string{sharing.Lock(lockFor("sequences of "+w.view.Relation.From), false, wait)}
	}
	if w.syntax.LockPoll > 0 {
		defer w.table.db.turns.take(w.syntax.LockPoll)()
	}
	return w.table.wrap(w.transactionWaiting(ctx, lock, wait, func(s *Session) error {
		if err := s.Exec(ctx, share...); err != nil {
			return err
		}
		s.batch = &locking
		tx := &transaction{statements: statements{writer: w}, session: s, rowLock: rowLock, furthest: furthestWritten{}}
		if err := work(tx); err != nil || len(tx.furthest) == 0 {
			return err
		}
		if err := s.Exec(ctx, append(lockSequences, tx.furthest.advances(w.Sequences)...)...); err != nil {
			return fmt.Errorf("advance a sequence: %w", err)
		}
		return nil
	}))
}

// maxTurn is how long batches may follow each other before other processes get a chance at the write lock.
const maxTurn = time.Second

// writeTurns leaves gaps between a database's batches. Where there is a [Syntax.LockPoll], the application would
// otherwise find the lock taken every time that it tried.
type writeTurns struct {
	mu sync.Mutex
	// began is the end of the last gap, and ended that of the last batch.
	began, ended time.Time
}

// take waits for the batch before, and for a gap if one is due.
func (t *writeTurns) take(poll time.Duration) (release func()) {
	t.mu.Lock()
	if gapLeft := poll + poll/4 - time.Since(t.ended); gapLeft <= 0 || time.Since(t.began) >= maxTurn {
		time.Sleep(gapLeft)
		t.began = time.Now()
	}
	return func() {
		t.ended = time.Now()
		t.mu.Unlock()
	}
}
