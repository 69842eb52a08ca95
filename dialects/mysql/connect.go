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

// settings fixes everything that changes how values are printed, how SQL is read or which rows come back. The whole
// session is read-only, since a read-only transaction alone does not stop TRUNCATE. A writer must ask for READ WRITE.
var settings = []string{
	`SET NAMES utf8mb4, time_zone = '+00:00', sql_mode = 'ALLOW_INVALID_DATES',
		sql_select_limit = 18446744073709551615,
		autocommit = 1, sql_auto_is_null = 0, sql_big_selects = 1, net_write_timeout = 3600,
		group_concat_max_len = 67108864,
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
	conn, socket, err := c.open(ctx)
	if err != nil {
		return nil, err
	}
	id, server, err := prepareSession(ctx, conn)
	if err != nil {
		_ = conn.Close() // The first error says more.
		return nil, err
	}
	socket.session.Store(&session{c.connectOutsidePool, id, server})
	working := fmt.Sprintf(`SELECT IF(%s, COUNT(*), NULL) FROM information_schema.processlist
		WHERE id = %s AND command <> 'Sleep' AND IFNULL(state, '')
			NOT IN ('Writing to net', 'Sending to client', 'Reading from net', 'Receiving from client')`,
		isServer(server), id)
	socket.SetMonitor(&watchdog.Monitor{Connector: sqltable.Connector(c.connectOutsidePool), Working: working})
	return conn, nil
}

// connectOutsidePool opens a connection from which to ask about another session, or to kill it.
func (c connector) connectOutsidePool(ctx context.Context) (driver.Conn, error) {
	conn, _, err := c.open(ctx)
	return conn, err
}

func (c connector) open(ctx context.Context) (driver.Conn, *sessionSocket, error) {
	socket, config := &sessionSocket{}, c.config.Clone()
	config.DialFunc = func(ctx context.Context, network, address string) (_ net.Conn, err error) {
		socket.Socket, err = watchdog.Dial(ctx, network, address, c.stall)
		return socket, err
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
	return conn, socket, err
}

// prepareSession applies the settings, and returns the session's id and the server's identity. It asks for the version
// first, since a server that is too old would refuse the settings with a less helpful error.
func prepareSession(ctx context.Context, conn driver.Conn) (id, server string, err error) {
	// The LIMIT overrules the server's sql_select_limit.
	answer, err := sqltable.QueryText(ctx, conn,
		"SELECT CONCAT(CONNECTION_ID(), ' ', HEX("+serverIdentity+"), ' ', VERSION()) LIMIT 1")
	if err != nil {
		return "", "", err
	}
	id, answer, _ = strings.Cut(answer, " ")
	server, release, _ := strings.Cut(answer, " ")
	if err := checkVersion(release); err != nil {
		return "", "", err
	}
	for _, statement := range settings {
		if _, err := conn.(driver.ExecerContext).ExecContext(ctx, statement, nil); err != nil {
			return "", "", err
		}
	}
	return id, server, nil
}

func isServer(server string) string { return "HEX(" + serverIdentity + ") = " + quoteText(server) }

// sessionSocket is the socket of one connection, together with what it takes to kill that connection's session.
type sessionSocket struct {
	*watchdog.Socket
	session atomic.Pointer[session]
}

// Close also ends a session that is in the middle of a statement. The driver
// cancels by closing the socket, which the server does not notice until it has rows to send.
func (socket *sessionSocket) Close() error {
	s := socket.session.Swap(nil)
	if s != nil && socket.MidExchange() {
		s.kill()
	}
	return socket.Socket.Close()
}

type session struct {
	connectOutsidePool sqltable.Connector
	id, server         string
}

// kill ends the session. It first checks that it has reached the same server, since on any other the id belongs to
// someone else. It reports no failure, as there is no other way to reach the session.
func (s *session) kill() {
	ctx, cancel := context.WithTimeout(context.Background(), cancelGrace)
	defer cancel()
	conn, err := s.connectOutsidePool(ctx)
	if err != nil {
		return
	}
	defer conn.Close()
	same, _ := sqltable.QueryText(ctx, conn, "SELECT IF("+isServer(s.server)+", 'yes', 'no')")
	if same == "yes" {
		_, _ = conn.(driver.ExecerContext).ExecContext(ctx, "KILL "+s.id, nil)
	}
}
