package sqltable

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/reconcile/reconcile/reconcile/dataset"
)

const (
	// A session is first looked at when it has been in use for firstLook, and from then on at every lookInterval.
	firstLook, lookInterval = 750 * time.Millisecond, 500 * time.Millisecond
	// lookTimeout bounds one look.
	lookTimeout = 3 * time.Second
)

var errGaveWay = transient{errors.New(
	"the read was cancelled, since another session was waiting to lock the table, as ALTER TABLE does")}

// lockWatch looks from a second connection at a session that is taking a while. It finds out whose locks the session is
// waiting for, which the server no longer tells once the wait has failed. And it interrupts a read behind which another
// session is queueing for the table, since all who come later would queue behind that one.
type lockWatch struct {
	db       *Database
	reporter ActivityReporter
	id       string
	// reads is the FROM item of a read that may be interrupted, and otherwise empty.
	reads     string
	interrupt func()
	// blockers is the last answer that named any.
	blockers atomic.Pointer[string]
}

// run watches a session while work runs on it, if the dialect can.
func (w *lockWatch) run(ctx context.Context, s *Session, delay time.Duration, work func(*Session) error) (err error) {
	reporter, ok := w.db.dialect.(ActivityReporter)
	if !ok {
		return work(s)
	}
	w.reporter = reporter
	if w.id, err = w.db.limit.ids.of(ctx, reporter, s); err != nil {
		return err
	}
	s.interrupted, w.interrupt = context.WithCancel(context.Background())
	defer w.start(ctx, delay)()
	err = work(s)
	if s.interrupted.Err() != nil && !errors.As(err, new(sinkError)) {
		return errGaveWay
	}
	return err
}

// start looks after a delay, and then again and again until stop is called.
func (w *lockWatch) start(ctx context.Context, delay time.Duration) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	timer := time.AfterFunc(delay, func() {
		pause := w.db.newPause(dataset.PausedForLock)
		defer pause.end()
		for ok := true; ok; ok = sleep(ctx, lookInterval) == nil {
			pause.set(w.look(ctx))
		}
	})
	return func() {
		timer.Stop()
		cancel()
	}
}

// look describes the session's wait, if it is in one. A look that fails does no harm to the session.
func (w *lockWatch) look(ctx context.Context) (wait string) {
	// To cancel a statement takes another connection, and these end soon enough.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lookTimeout)
	defer cancel()
	conn, err := w.db.spare.Connx(ctx)
	if err != nil {
		return ""
	}
	defer conn.Close()
	s := w.db.newSession(conn)
	blockers, err := w.reporter.Blockers(ctx, s, w.id)
	if blockers != "" {
		w.blockers.Store(&blockers)
		return "blocked by " + blockers
	}
	if err == nil && w.reads != "" {
		// The read has its lock, so only a request that is queueing behind it can hold up another read.
		err = w.reporter.TryRead(ctx, s, w.reads)
		if w.db.isLocked(err) {
			w.interrupt()
		}
	}
	if err != nil {
		discard(conn)
	}
	return ""
}

func (d *Database) isLocked(err error) bool {
	fault, _ := d.dialect.Diagnose(err)
	return fault.Locked && !errors.As(err, new(sinkError))
}

// LockWait is the longest wait for a lock under a connection's options.
func LockWait(c dataset.Connection) time.Duration {
	return cmp.Or(c.MaxLockWait, dataset.DefaultLockWait)
}

// lockError explains a failure to get a lock, or returns nil for any other error and for one that is worth another try
// as it stands.
func (d *Database) lockError(err error, s *Session, watch *lockWatch, began time.Time) error {
	if !d.isLocked(err) {
		return nil
	}
	fault, _ := d.dialect.Diagnose(err)
	blockers := fault.Advice
	if seen := watch.blockers.Load(); seen != nil {
		blockers = "it was blocked by " + *seen
	}
	if s != nil && s.batch != nil {
		began = s.batch.BlockedSince
	}
	switch limit := LockWait(d.options); {
	case !began.IsZero() && time.Since(began) >= limit:
		return fmt.Errorf("the wait for a lock passed max_lock_wait, %s: %s", limit, blockers)
	case s != nil && s.batch != nil:
		return fmt.Errorf("%w: %s", dataset.ErrLocked, blockers)
	}
	return nil
}
