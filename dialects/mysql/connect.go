package mysql

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/dialects/watchdog"
)

// cancelGrace is how long a server has to take a KILL.
const cancelGrace = 2 * time.Second

// settings pins all that changes how values are printed, how SQL is read or
// which rows come back. The session is read-only, since a read-only transaction
// alone does not stop TRUNCATE: a writer must ask for READ WRITE.
var settings = []string{
	`SET NAMES utf8mb4, time_zone = '+00:00', sql_mode = 'ALLOW_INVALID_DATES', sql_select_limit = 18446744073709551615,
		autocommit = 1, sql_auto_is_null = 0, sql_big_selects = 1, net_write_timeout = 3600, group_concat_max_len = 67108864,
		optimizer_switch = 'derived_merge=on' /*M!100318 , in_predicate_conversion_threshold = 0 */`,
	"SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
}

// serverIdentity differs between servers, and between runs of one: the high
// bits of UUID_SHORT are the time at which it started.
const serverIdentity = "CONCAT_WS(' ', 'mysql', @@hostname, @@port, @@datadir, UUID_SHORT() >> 24)"

type connector struct {
	config *mysql.Config
	stall  time.Duration
}

// connect opens a session for the pool.
func (c connector) connect(ctx context.Context) (driver.Conn, error) {
	conn, link, err := c.open(ctx)
	if err != nil {
		return nil, err
	}
	id, server, err := prepareSession(ctx, conn)
	if err != nil {
		_ = conn.Close() // The first error says more.
		return nil, err
	}
	link.session.Store(&session{c.aside, id, server})
	link.SetMonitor(&watchdog.Monitor{Connector: sqltable.Connector(c.aside), Working: fmt.Sprintf(
		`SELECT IF(%s, COUNT(*), NULL) FROM information_schema.processlist WHERE id = %s AND command <> 'Sleep'
		AND IFNULL(state, '') NOT IN ('Writing to net', 'Sending to client', 'Reading from net', 'Receiving from client')`, isServer(server), id)})
	return conn, nil
}

// aside opens a connection that watches or ends another.
func (c connector) aside(ctx context.Context) (driver.Conn, error) {
	conn, _, err := c.open(ctx)
	return conn, err
}

func (c connector) open(ctx context.Context) (driver.Conn, *link, error) {
	l, config := &link{}, c.config.Clone()
	config.DialFunc = func(ctx context.Context, network, address string) (_ net.Conn, err error) {
		l.Socket, err = watchdog.Dial(ctx, network, address, c.stall)
		return l, err
	}
	opener, err := mysql.NewConnector(config)
	if err != nil {
		return nil, nil, err
	}
	conn, err := opener.Connect(ctx)
	if errors.Is(err, mysql.ErrInvalidConn) {
		err = &net.OpError{
			Op:  "handshake",
			Net: config.Net,
			Err: errors.New("no answer from a MySQL server at " + config.Addr),
		}
	}
	return conn, l, err
}

// prepareSession applies the settings, and returns the session's id and the server's identity.
func prepareSession(ctx context.Context, conn driver.Conn) (id, server string, err error) {
	for _, statement := range settings {
		if _, err := conn.(driver.ExecerContext).ExecContext(ctx, statement, nil); err != nil {
			return "", "", err
		}
	}
	both, err := sqltable.QueryText(ctx, conn, "SELECT CONCAT(CONNECTION_ID(), ' ', HEX("+serverIdentity+"))")
	id, server, _ = strings.Cut(both, " ")
	return id, server, err
}

func isServer(server string) string { return "HEX(" + serverIdentity + ") = " + quoteText(server) }

// link is the socket of one connection.
type link struct {
	*watchdog.Socket
	session atomic.Pointer[session]
}

// Close also ends a session that is in the middle of a statement. The driver
// cancels by closing the socket, which the server does not notice until it has rows to send.
func (l *link) Close() error {
	if s := l.session.Swap(nil); s != nil && l.MidExchange() {
		s.kill()
	}
	return l.Socket.Close()
}

type session struct {
	aside      sqltable.Connector
	id, server string
}

// kill first checks the server, since on any other the id is someone else's.
// It reports no failure, as there is no other way to reach the session.
func (s *session) kill() {
	ctx, cancel := context.WithTimeout(context.Background(), cancelGrace)
	defer cancel()
	conn, err := s.aside(ctx)
	if err != nil {
		return
	}
	defer conn.Close()
	if same, _ := sqltable.QueryText(ctx, conn, "SELECT IF("+isServer(s.server)+", 'yes', 'no')"); same == "yes" {
		_, _ = conn.(driver.ExecerContext).ExecContext(ctx, "KILL "+s.id, nil)
	}
}
