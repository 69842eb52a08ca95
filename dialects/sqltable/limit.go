package sqltable

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jmoiron/sqlx"
	"golang.org/x/sync/semaphore"
)

// connectionLimit caps the connections of all the pools that share it, idle ones included. A pool that needs one more
// takes the place of the idle connections of the pool that was used longest ago.
type connectionLimit struct {
	size int
	// usable counts the connections that may still be taken, and holdable those that snapshots may still hold.
	usable, holdable *semaphore.Weighted
	ids              sessionIDs
	// closedAny is set once idle connections have been closed to make room.
	closedAny atomic.Bool

	mu sync.Mutex
	// pools has those that may have a connection open, the most recently used last.
	pools []*poolUse
}

// poolUse is one pool's part of a [connectionLimit].
type poolUse struct {
	pool *sqlx.DB
	// taken is the number of connections in use, and open is no less than the number that the pool has.
	taken, open int
}

func newConnectionLimit(size int) *connectionLimit {
	return &connectionLimit{
		size: size, usable: semaphore.NewWeighted(int64(size)), holdable: semaphore.NewWeighted(int64(size - 1)),
		ids: sessionIDs{byConn: map[any]string{}},
	}
}

// take waits until a pool may use one more connection. Call [connectionLimit.giveBack] once the pool has it again.
func (l *connectionLimit) take(ctx context.Context, use *poolUse) error {
	if err := l.usable.Acquire(ctx, 1); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	use.taken++
	use.open = max(use.open, use.taken)
	l.pools = append(slices.DeleteFunc(l.pools, func(p *poolUse) bool { return p == use || p.open == 0 }), use)
	excess := -l.size
	for _, p := range l.pools {
		excess += p.open
	}
	for _, p := range l.pools {
		if excess > 0 && p.open > p.taken {
			l.closedAny.Store(true)
			p.pool.SetMaxIdleConns(0) // This closes them.
			p.pool.SetMaxIdleConns(l.size)
			excess, p.open = excess-(p.open-p.taken), p.taken
		}
	}
	return nil
}

func (l *connectionLimit) giveBack(use *poolUse) {
	l.mu.Lock()
	defer l.mu.Unlock()
	use.taken--
	l.usable.Release(1)
}

// connect returns a connection of the pool, within the limit. The caller calls release instead of closing it.
func (d *Database) connect(ctx context.Context) (conn *sqlx.Conn, release func(), err error) {
	if err := d.limit.take(ctx, &d.use); err != nil {
		return nil, nil, err
	}
	conn, err = d.pool.Connx(ctx)
	// A server goes on counting a closed connection against an account's own limit for a moment.
	for wait := 5 * time.Millisecond; err != nil && d.limit.closedAny.Load() && wait < time.Second; wait *= 2 {
		if fault, _ := d.dialect.Diagnose(err); !fault.Transient || sleep(ctx, wait) != nil {
			break
		}
		conn, err = d.pool.Connx(ctx)
	}
	if err != nil {
		d.limit.giveBack(&d.use)
		return nil, nil, err
	}
	return conn, func() {
		_ = conn.Close() // It fails only if it has been discarded.
		d.limit.giveBack(&d.use)
	}, nil
}
