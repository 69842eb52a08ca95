package sqltable

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/reconcile/reconcile/reconcile/dataset"
)

// SnapshotSQL is the statements that make several reads see one moment.
type SnapshotSQL struct {
	// Begin opens a read-only transaction whose reads share a snapshot, with the settings of [Syntax.ReadTx].
	Begin string
	// Export selects a name for that snapshot, and Import returns the statement with which another transaction, after
	// its own Begin, takes it over. They are empty where connections cannot share a snapshot.
	Export string
	Import func(name string) string
}

// snapshot is a transaction in which a view is read by several statements. It holds no lock between them, since each
// ends with a rollback to a savepoint. So a change of the table's definition waits for one statement at most.
type snapshot struct {
	view    *View
	session *Session
	// name is for [SnapshotSQL.Import]. It is empty where the snapshot cannot be shared.
	name string
}

// inSnapshot calls work with a transaction: one that imports the snapshot of that name, or for "" a new one. It is
// called inside [Database.withHeldConnection].
func (v *View) inSnapshot(ctx context.Context, name string, work func(*snapshot) error) error {
	sql := v.Dialect().(Divider).SnapshotSQL()
	if err := v.table.db.Throttle(ctx); err != nil {
		return v.table.wrap(err)
	}
	var workErr error
	err := v.table.db.Session(ctx, v.secret, func(s *Session) error {
		s.InTransaction = true
		begin := []string{sql.Begin}
		if name != "" {
			begin = append(begin, sql.Import(name))
		}
		if err := s.Exec(ctx, begin...); err != nil {
			return err
		}
		if name == "" && sql.Export != "" {
			if err := s.Conn.GetContext(ctx, &name, sql.Export); err != nil {
				return err
			}
		}
		if err := s.Exec(ctx, "SAVEPOINT piece"); err != nil {
			return err
		}
		if workErr = work(&snapshot{v, s, name}); workErr != nil {
			return sinkError{workErr}
		}
		return s.Exec(ctx, "ROLLBACK")
	})
	if workErr != nil {
		return workErr // It names its own table, which may be the other side's.
	}
	return v.table.wrap(err)
}

// run is [View.session] inside the snapshot.
func (s *snapshot) run(ctx context.Context, read func(*Session) error) error {
	table, db := s.view.table, s.view.table.db
	if err := db.Throttle(ctx); err != nil {
		return table.wrap(err)
	}
	began, watch := time.Now(), &lockWatch{db: db, reads: s.view.From}
	err := watch.run(ctx, s.session, min(firstLook, LockWait(db.options)/3), read)
	if err == nil {
		err = s.session.Exec(ctx, "ROLLBACK TO SAVEPOINT piece")
	}
	if err == nil {
		return nil
	}
	err = cmp.Or(db.lockError(err, s.session, watch, began), db.explain(ctx, err, s.view.secret))
	if errors.Is(err, dataset.ErrTransient) && !errors.Is(err, errGaveWay) {
		err = fmt.Errorf("%w: %w", dataset.ErrSnapshotLost, err)
	}
	return table.wrap(err)
}

// holdableConnections is the number of the pool's connections that snapshots may hold. One is always left, since
// whoever holds a snapshot also needs a connection for short statements, as to check a replica's lag.
func (d *Database) holdableConnections() int { return d.limit.size - 1 }

// withHeldConnection waits until a connection may be held, and keeps that right during work.
func (d *Database) withHeldConnection(ctx context.Context, work func() error) error {
	if d.limit.holdable.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	defer d.limit.holdable.Release(1)
	return work()
}
