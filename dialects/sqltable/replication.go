package sqltable

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reconcile/reconcile/reconcile/dataset"
)

// Replica is a dialect whose server may receive changes from another, its leader.
type Replica interface {
	// Lag is how far the server is behind by its own account. It is 0 for a server that is not a replica.
	Lag(ctx context.Context, s *Session) (time.Duration, error)
	// Upstreams lists the streams by which the server receives changes.
	Upstreams(ctx context.Context, s *Session) ([]Upstream, error)
	// Leads reports whether the session's server is the one that sends a stream.
	Leads(ctx context.Context, s *Session, upstream Upstream) (bool, error)
	// Position returns the end of the server's log.
	Position(ctx context.Context, s *Session) (string, error)
	// Reached reports whether the server has applied a stream up to a position of its leader.
	Reached(ctx context.Context, s *Session, upstream Upstream, position string) (bool, error)
}

// Acknowledger is a [Replica] whose leader may know that a position has been applied before its follower can tell.
type Acknowledger interface {
	// Acknowledged reports whether the session's server has been told that a stream is applied up to a position.
	Acknowledged(ctx context.Context, s *Session, upstream Upstream, position string) (bool, error)
}

// ErrReplicationStopped is the error for the lag of a follower that is not applying changes.
var ErrReplicationStopped = errors.New("replication has stopped, so the replica may be any distance behind")

// Upstream is one stream of changes that a server receives.
type Upstream struct {
	// Role, Hidden, Fragile and Stopped are those of [dataset.Follower].
	Role, Hidden, Fragile string
	Stopped               bool
	// Copying is set for the part of a stream whose tables are yet to get their first rows. It is listed first.
	Copying bool
	// Name tells the stream from the server's others, and Leader identifies its sender. Only the dialect reads them.
	Name, Leader string
	// Tables has the [Relation.Identity] of each table that the stream writes to. It is nil if that may be any.
	Tables []string
}

const (
	// lagInterval is how long a measurement of a replica's lag is trusted.
	lagInterval = time.Second
	// defaultCatchUp is how long a follower has to reach a position where no limit is set.
	defaultCatchUp = time.Minute
	// A follower whose leader is out of reach counts as current if its lag falls to currentLag within currentWait.
	currentLag, currentWait = 500 * time.Millisecond, 3 * time.Second
	pollInterval            = 50 * time.Millisecond
)

// replication is what a database has found out about the streams that its server receives.
type replication struct {
	mu         sync.Mutex
	lagChecked time.Time
	listed     bool
	upstreams  []Upstream
	links      map[linkKey]*link
}

// linkKey is a stream, by its position in upstreams, and a database that may send it.
type linkKey struct {
	upstream int
	leader   *Database
}

// link is a follower's stream from a leader that can be reached.
type link struct {
	follower, leader *Database
	upstream         Upstream
	// stalled is set once a wait has run out, so that the other tables of a database do not each wait as long.
	stalled atomic.Bool
	// current is set once the follower has reached a position.
	current atomic.Bool
}

// Follower implements [dataset.Replicated].
func (t *Table) Follower(ctx context.Context, other dataset.Dataset) (*dataset.Follower, error) {
	upstreams, err := t.db.upstreams(ctx)
	if err != nil {
		return nil, t.wrap(err)
	}
	var follower *dataset.Follower
	for i, upstream := range upstreams {
		if !t.receives(ctx, upstream) {
			continue
		}
		if upstream.Stopped && t.db.options.MaxLag > 0 {
			return nil, t.wrap(fmt.Errorf("measure the lag for max_lag: %w", ErrReplicationStopped))
		}
		l, err := t.db.link(ctx, i, other)
		if err != nil {
			return nil, t.wrap(err)
		}
		if l != nil {
			follower = t.db.follower(l.upstream)
			follower.FollowsOther = true
			if follower.Hidden != "" {
				return follower, nil
			}
			follower.CatchUp = l.catchUp
			return follower, t.wrap(l.checkLag(ctx))
		}
		follower = cmp.Or(follower, t.db.follower(upstream))
	}
	return follower, nil
}

func (d *Database) follower(upstream Upstream) *dataset.Follower {
	follower := &dataset.Follower{
		Role: upstream.Role, Hidden: upstream.Hidden, Fragile: upstream.Fragile, Stopped: upstream.Stopped,
	}
	switch {
	case upstream.Stopped:
		follower.CheckCurrent = func(context.Context) error { return ErrReplicationStopped }
	case upstream.Copying:
		follower.CheckCurrent = func(context.Context) error { return errors.New("its first copy is not complete") }
	case upstream.Hidden == "":
		follower.CheckCurrent = d.checkCurrent
	}
	return follower
}

// receives reports whether a stream writes to the table. A view or a query may show any table.
func (t *Table) receives(ctx context.Context, upstream Upstream) bool {
	if upstream.Tables == nil {
		return true
	}
	relation, err := t.Relation(ctx)
	if err != nil {
		return false // The table is absent. Any other error has ended its pair by now.
	}
	written := func(table dataset.Descendant) bool { return slices.Contains(upstream.Tables, table.Identity) }
	return relation.Derived || slices.Contains(upstream.Tables, relation.Identity) ||
		slices.ContainsFunc(relation.Descendants, written)
}

// upstreams asks the server only once.
func (d *Database) upstreams(ctx context.Context) ([]Upstream, error) {
	replica, ok := d.dialect.(Replica)
	r := &d.replication
	r.mu.Lock()
	defer r.mu.Unlock()
	if !ok || r.listed {
		return r.upstreams, nil
	}
	err := d.Session(ctx, false, func(s *Session) (err error) {
		r.upstreams, err = replica.Upstreams(ctx, s)
		return err
	})
	// A server that only speaks the engine's protocol may not know the question.
	if err != nil && !d.refused(err) {
		return nil, fmt.Errorf("find out whether the server is a replica: %w", err)
	}
	r.listed, r.links = true, map[linkKey]*link{}
	return r.upstreams, nil
}

// refused reports whether an error is the server's answer, and would be the same on another try.
func (d *Database) refused(err error) bool {
	_, answered := d.dialect.Diagnose(err)
	return answered && !errors.Is(err, dataset.ErrTransient)
}

// link returns one of the server's streams if another table's server sends it, and otherwise nil.
func (d *Database) link(ctx context.Context, upstream int, other dataset.Dataset) (*link, error) {
	table, ok := other.(*Table)
	if !ok || !d.sameEngine(table.db) {
		return nil, nil
	}
	r, key := &d.replication, linkKey{upstream, table.db}
	r.mu.Lock()
	defer r.mu.Unlock()
	if known, asked := r.links[key]; asked {
		return known, nil
	}
	l := &link{follower: d, leader: table.db, upstream: r.upstreams[upstream]}
	var leads bool
	err := l.leader.Session(ctx, false, func(s *Session) (err error) {
		leads, err = d.dialect.(Replica).Leads(ctx, s, l.upstream)
		return err
	})
	if err == nil && leads {
		_, err = l.position(ctx)
	}
	switch {
	case err != nil && !d.refused(err):
		return nil, err
	case !leads:
		l = nil
	case err != nil:
		l.upstream.Hidden = err.Error()
	}
	r.links[key] = l
	return l, nil
}

func (d *Database) sameEngine(other *Database) bool {
	return reflect.TypeOf(d.dialect) == reflect.TypeOf(other.dialect)
}

func (l *link) position(ctx context.Context) (position string, err error) {
	err = l.leader.Session(ctx, false, func(s *Session) (err error) {
		position, err = l.leader.dialect.(Replica).Position(ctx, s)
		return err
	})
	if err != nil {
		return "", fmt.Errorf("read the position of %s: %w", l.leader, err)
	}
	return position, nil
}

// checkLag holds the follower to max_lag by what its leader has. By its own account it may be current while the
// leader's log waits on a slow link.
func (l *link) checkLag(ctx context.Context) error {
	if l.follower.options.MaxLag == 0 || l.current.Load() {
		return nil
	}
	return l.catchUp(ctx)
}

func (l *link) catchUp(ctx context.Context) error {
	position, err := l.position(ctx)
	if err != nil {
		return err
	}
	limit := cmp.Or(l.follower.options.MaxLag, defaultCatchUp)
	wait := limit
	if l.stalled.Load() {
		wait = 0
	}
	reached, err := poll(ctx, wait, func() (bool, error) { return l.reached(ctx, position) })
	if err != nil {
		return err
	}
	l.stalled.Store(!reached)
	l.current.Store(reached)
	if !reached {
		return fmt.Errorf("the %s did not reach its leader's position within max_lag, %s, so differences cannot be "+
			"told from lag: check that its replication runs", l.upstream.Role, limit)
	}
	return nil
}

// reached asks both ends whether the follower has applied the stream up to a position.
func (l *link) reached(ctx context.Context, position string) (yes bool, err error) {
	err = l.follower.Session(ctx, false, func(s *Session) (err error) {
		yes, err = l.follower.dialect.(Replica).Reached(ctx, s, l.upstream, position)
		return err
	})
	if leader, ok := l.leader.dialect.(Acknowledger); ok && err == nil && !yes {
		err = l.leader.Session(ctx, false, func(s *Session) (err error) {
			yes, err = leader.Acknowledged(ctx, s, l.upstream, position)
			return err
		})
	}
	return yes, err
}

// poll asks until the answer is yes, or for some time.
func poll(ctx context.Context, limit time.Duration, ask func() (bool, error)) (bool, error) {
	for deadline := time.Now().Add(limit); ; {
		yes, err := ask()
		if err != nil || yes || time.Now().After(deadline) {
			return yes, err
		}
		if err := sleep(ctx, pollInterval); err != nil {
			return false, err
		}
	}
}

func (d *Database) checkCurrent(ctx context.Context) error {
	var lag time.Duration
	current, err := poll(ctx, currentWait, func() (bool, error) {
		err := d.Session(ctx, false, func(s *Session) (err error) {
			lag, err = d.dialect.(Replica).Lag(ctx, s)
			return err
		})
		return lag <= currentLag, err
	})
	if err == nil && !current {
		return fmt.Errorf("the replica is %s behind: wait for it to catch up, or use its leader",
			lag.Round(time.Millisecond))
	}
	return err
}

// checkLag fails if the server is a replica that is too far behind.
func (d *Database) checkLag(ctx context.Context) error {
	replica, ok := d.dialect.(Replica)
	if !ok || d.options.MaxLag == 0 {
		return nil
	}
	r := &d.replication
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.lagChecked) < lagInterval {
		return nil
	}
	var lag time.Duration
	err := d.Session(ctx, false, func(s *Session) (err error) {
		lag, err = replica.Lag(ctx, s)
		return err
	})
	if err != nil {
		return fmt.Errorf("measure the lag for max_lag: %w", err)
	}
	if lag > d.options.MaxLag {
		return fmt.Errorf("the replica is %s behind, and max_lag is %s: wait for it to catch up, or read the primary",
			lag.Round(time.Millisecond), d.options.MaxLag)
	}
	r.lagChecked = time.Now()
	return nil
}
