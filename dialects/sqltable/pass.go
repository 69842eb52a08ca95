package sqltable

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/reconcile/reconcile/reconcile/dataset"
)

// pieceReader makes passes over a view in the order in which it is stored, by short statements. An update can move a
// row into pages that were already read, so the statements of a pass share a snapshot unless each key has a fixed
// place. Where neither is possible, the pass is one statement.
type pieceReader struct {
	*View
	// division is that of the last pass.
	division *division
	// pinned is set while all passes share one snapshot, and pinnedStorage is the storage from before it was taken.
	pinned        *snapshot
	pinnedStorage Storage
}

// runner runs one statement's work on a session: [View.session] or [snapshot.run].
type runner func(ctx context.Context, read func(*Session) error) error

// pieceVisitor reads one piece by means of run. It may be called for several pieces at once.
type pieceVisitor func(ctx context.Context, p piece, run runner) error

func (r *pieceReader) storage(ctx context.Context) (storage Storage, err error) {
	err = r.session(ctx, func(s *Session) error {
		storage, err = r.Dialect().(Divider).Storage(ctx, s, r.View)
		return err
	})
	return storage, err
}

// pass visits pieces that together hold each selected row once.
func (r *pieceReader) pass(ctx context.Context, options dataset.PassOptions, visit pieceVisitor) (err error) {
	storage := r.pinnedStorage
	if r.pinned == nil {
		if pieceCount(options) == 1 {
			return visit(ctx, piece{from: r.From}, r.session)
		}
		if storage, err = r.storage(ctx); err != nil {
			return err
		}
	}
	stayPut := r.keysStayPut(storage)
	switch {
	case !stayPut && (storage.NoSnapshots || r.table.db.holdableConnections() == 0):
		r.division = r.whole(storage)
	case r.division == nil || r.division.storage.Version != storage.Version:
		r.division = r.divide(storage, options)
	}
	switch {
	case r.pinned != nil:
		err = r.visitPieces(ctx, options, r.pinned, visit)
	case r.division.isWhole():
		return visit(ctx, piece{from: r.From}, r.session)
	case stayPut:
		err = r.visitPieces(ctx, options, nil, visit)
	default:
		err = r.table.db.withHeldConnection(ctx, func() error {
			return r.inSnapshot(ctx, "", func(s *snapshot) error { return r.visitPieces(ctx, options, s, visit) })
		})
	}
	return r.checkStorage(ctx, storage, err)
}

// checkStorage returns the error of a pass that began with some storage. A change of the storage comes first, since it
// may be what a statement failed on, as on a partition that has been dropped.
func (r *pieceReader) checkStorage(ctx context.Context, before Storage, passErr error) error {
	now, err := r.storage(ctx)
	switch {
	case err == nil && now.Version != before.Version:
		return r.table.wrap(transient{
			fmt.Errorf("%w: the table was rewritten, or its partitions changed", dataset.ErrSnapshotLost),
		})
	case passErr != nil:
		return passErr
	}
	return err
}

// visitPieces visits the division's pieces in a snapshot, or for nil each in a transaction of its own. The caller's
// goroutine can visit them all, so helpers that find no worker or no connection delay nothing.
func (r *pieceReader) visitPieces(
	ctx context.Context, options dataset.PassOptions, in *snapshot, visit pieceVisitor,
) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var taken atomic.Int64
	visitRest := func(run runner) error {
		for {
			p, ok, err := r.division.at(ctx, int(taken.Add(1)-1))
			if err != nil || !ok {
				return err
			}
			if err := visit(ctx, p, run); err != nil {
				return err
			}
		}
	}
	waiting, stopWaiting := context.WithCancel(ctx)
	defer stopWaiting()
	var helpers sync.WaitGroup
	if in == nil || in.name != "" {
		for range min(int64(options.Helpers), pieceCount(options)-1) {
			helpers.Go(func() {
				if err := r.help(ctx, waiting, options, in, visitRest); err != nil {
					fail(err)
				}
			})
		}
	}
	run := r.session
	if in != nil {
		run = in.run
	}
	if err := visitRest(run); err != nil {
		fail(err)
	}
	stopWaiting()
	helpers.Wait()
	return context.Cause(ctx)
}

// help calls visitRest once it has a worker and a way into the snapshot, unless the context waiting ends first. It is
// no failure if it finds no way in, as behind a load balancer.
func (r *pieceReader) help(
	ctx, waiting context.Context, options dataset.PassOptions, in *snapshot, visitRest func(runner) error,
) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	inTime, started := context.AfterFunc(waiting, cancel), false
	start := func(run runner) error {
		started = inTime()
		if !started {
			return nil
		}
		return visitRest(run)
	}
	err := options.WithWorker(ctx, func() error {
		if in == nil {
			return start(r.session)
		}
		return r.table.db.withHeldConnection(ctx, func() error {
			return r.inSnapshot(ctx, in.name, func(s *snapshot) error { return start(s.run) })
		})
	})
	if started {
		return err
	}
	return nil
}

// pinning lets one pair at a time wait for a second connection while it holds a first, so that no two wait for
// each other.
var pinning = semaphore.NewWeighted(1)

// canPin reports whether the pools leave both readers a connection to hold.
func canPin(a, b *pieceReader) bool {
	if a.table.db.limit == b.table.db.limit {
		return a.table.db.holdableConnections() >= 2
	}
	return a.table.db.holdableConnections() >= 1 && b.table.db.holdableConnections() >= 1
}

// pinBoth calls read, during which all the passes of each reader share one snapshot.
func pinBoth(ctx context.Context, a, b *pieceReader, read func() error) error {
	if pinning.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	release := sync.OnceFunc(func() { pinning.Release(1) })
	defer release()
	return a.table.db.withHeldConnection(ctx, func() error {
		return b.table.db.withHeldConnection(ctx, func() error {
			release()
			return a.pin(ctx, func() error { return b.pin(ctx, read) })
		})
	})
}

func (r *pieceReader) pin(ctx context.Context, read func() error) (err error) {
	if r.pinnedStorage, err = r.storage(ctx); err != nil {
		return err
	}
	return r.inSnapshot(ctx, "", func(s *snapshot) error {
		r.pinned = s
		defer func() { r.pinned = nil }()
		return read()
	})
}
