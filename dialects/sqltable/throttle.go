package sqltable

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reconcile/reconcile/reconcile/dataset"
)

const (
	// throttleInterval is how long a measurement of the load is trusted, and how often a pause measures again.
	throttleInterval = 500 * time.Millisecond
	// minLagPause is how long a replica has to get back within max_lag, unless that is longer.
	minLagPause = time.Minute
)

// throttle is what a database has measured in order to pause its work.
type throttle struct {
	mu       sync.Mutex
	measured time.Time
	active   int
	// keptUp is set once the server has been within max_lag, and until a pause for it has run out.
	keptUp atomic.Bool
}

// Throttle returns once the server is within the connection's limits on load and lag. The caller holds no session.
func (d *Database) Throttle(ctx context.Context) error {
	if err := d.awaitLoad(ctx); err != nil {
		return err
	}
	return d.awaitLag(ctx)
}

func (d *Database) awaitLoad(ctx context.Context) error {
	if d.options.MaxLoad <= 0 {
		return nil
	}
	pause := d.newPause(dataset.PausedForLoad)
	defer pause.end()
	for {
		active, err := d.activeSessions(ctx)
		if err != nil || active <= d.options.MaxLoad {
			return err
		}
		pause.set(fmt.Sprintf("%d sessions are active on %s, and max_load is %d", active, d, d.options.MaxLoad))
		if err := sleep(ctx, throttleInterval); err != nil {
			return err
		}
	}
}

func (d *Database) activeSessions(ctx context.Context) (int, error) {
	reporter, ok := d.dialect.(ActivityReporter)
	if !ok {
		return 0, errors.New("max_load is for PostgreSQL, MySQL and MariaDB: remove it from this connection")
	}
	t := &d.throttle
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Since(t.measured) < throttleInterval {
		return t.active, nil
	}
	err := d.Session(ctx, false, func(s *Session) (err error) {
		t.active, err = reporter.ActiveSessions(ctx, s, d.limit.ids.all())
		return err
	})
	if err != nil {
		return 0, fmt.Errorf("measure the load for max_load: %w", err)
	}
	t.measured = time.Now()
	return t.active, nil
}

// awaitLag gives a replica that falls behind during the work some time to recover, since a failure would waste that
// work. One that is behind from the start fails at once.
func (d *Database) awaitLag(ctx context.Context) error {
	pause, limit := d.newPause(dataset.PausedForLag), max(minLagPause, d.options.MaxLag)
	defer pause.end()
	for began := time.Now(); ; {
		err := d.checkLag(ctx)
		switch {
		case err == nil:
			d.throttle.keptUp.Store(true)
			return nil
		case errors.Is(err, dataset.ErrTransient), !d.throttle.keptUp.Load():
			return err
		case time.Since(began) >= limit:
			d.throttle.keptUp.Store(false)
			return fmt.Errorf("after a pause of %s: %w", limit, err)
		}
		pause.set(err.Error())
		if err := sleep(ctx, throttleInterval); err != nil {
			return err
		}
	}
}

// pause tells [dataset.Connection.Pauses] of one wait.
type pause struct {
	observer dataset.PauseObserver
	reason   string
	resume   func()
}

func (d *Database) newPause(reason string) pause {
	return pause{observer: d.options.Pauses, reason: reason}
}

// set begins the pause, or renews its description. An empty one ends it.
func (p *pause) set(detail string) {
	if p.resume != nil {
		defer p.resume()
	}
	p.resume = nil
	if detail != "" && p.observer != nil {
		p.resume = p.observer.Pause(p.reason, detail)
	}
}

func (p *pause) end() { p.set("") }

func sleep(ctx context.Context, wait time.Duration) error {
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
