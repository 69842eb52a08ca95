package sqltable

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/jmoiron/sqlx"
)

// ActivityReporter is a dialect whose server tells what its sessions are doing.
type ActivityReporter interface {
	// SessionID returns the literal by which the other methods know a session.
	SessionID(ctx context.Context, s *Session) (string, error)
	// ActiveSessions counts the sessions that are running a statement, other than those given.
	ActiveSessions(ctx context.Context, s *Session, except []string) (int, error)
	// Blockers names the sessions whose locks another is waiting for, and returns "" if it is not seen to wait. It
	// quotes no statement, since that could hold a masked value.
	Blockers(ctx context.Context, s *Session, id string) (string, error)
	// TryRead reads no rows from a FROM item, and waits for its lock as briefly as the engine allows. The session is
	// used for nothing but these methods.
	TryRead(ctx context.Context, s *Session, from string) error
}

// sessionIDs holds the [ActivityReporter.SessionID] of each connection of a pool.
type sessionIDs struct {
	mu sync.Mutex
	// byConn is by the driver's connection.
	byConn map[any]string
}

func driverConn(conn *sqlx.Conn) (raw any) {
	_ = conn.Raw(func(c any) error { // It fails only for a closed connection, whose next statement says so.
		raw = c
		return nil
	})
	return raw
}

// of asks the server once for each connection.
func (ids *sessionIDs) of(ctx context.Context, reporter ActivityReporter, s *Session) (string, error) {
	conn := driverConn(s.Conn.Conn)
	ids.mu.Lock()
	id, known := ids.byConn[conn]
	ids.mu.Unlock()
	if known {
		return id, nil
	}
	id, err := reporter.SessionID(ctx, s)
	if err != nil {
		return "", err
	}
	ids.mu.Lock()
	defer ids.mu.Unlock()
	ids.byConn[conn] = id
	return id, nil
}

func (ids *sessionIDs) forget(id string) {
	ids.mu.Lock()
	defer ids.mu.Unlock()
	maps.DeleteFunc(ids.byConn, func(_ any, other string) bool { return other == id })
}

func (ids *sessionIDs) all() []string {
	ids.mu.Lock()
	defer ids.mu.Unlock()
	return slices.Collect(maps.Values(ids.byConn))
}
