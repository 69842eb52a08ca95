package mysql

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"math"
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

// readSettings fixes everything that changes how values are printed, how SQL is read or which rows come back. The whole
// session is read-only, since a read-only transaction alone does not stop TRUNCATE. A writer must ask for READ WRITE.
func (d dialect) readSettings() []string {
	return []string{
		`SET NAMES utf8mb4, time_zone = '+00:00', sql_mode = 'ALLOW_INVALID_DATES',
		sql_select_limit = 18446744073709551615,
		autocommit = 1, sql_auto_is_null = 0, sql_big_selects = 1, net_write_timeout = 3600,
		group_concat_max_len = 67108864, ` + limitLockWaits(d.lockWait) + `,
		optimizer_switch = 'derived_merge=on' /*M!100318 , in_predicate_conversion_threshold = 0 */`,
		repeatableRead + readOnly,
	}
}

const repeatableRead, readOnly = "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ", ", READ ONLY"

// applySettings runs statements in turn. It does without a read-only session where the server has none, as in TiDB.
func applySettings(settings []string, exec func(statement string) error) error {
	for _, statement := range settings {
		err := exec(statement)
		if errorNumber(err) == errNotSupported && statement == repeatableRead+readOnly {
			err = exec(repeatableRead)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// limitLockWaits returns the assignments that limit a wait for a table's lock and for a row's. They are in whole
// seconds, and only MariaDB takes 0.
func limitLockWaits(wait time.Duration) string {
	return fmt.Sprintf("lock_wait_timeout = %[1]s, innodb_lock_wait_timeout = %[1]s",
		fmt.Sprintf("GREATEST(%d, 1 /*M!100300 - 1 */)", seconds(wait)))
}

// seconds rounds a wait up, and keeps it within the year that the server allows.
func seconds(wait time.Duration) int64 {
	return int64(math.Ceil(min(wait, 365*24*time.Hour).Seconds()))
}

// serverIdentity returns SQL for text that differs between servers, and between runs of one: the high bits of
// UUID_SHORT are the time at which it started. TiDB lacks that function.
func serverIdentity(release string) string {
	started := ", UUID_SHORT() >> 24"
	if strings.Contains(release, "TiDB") {
		started = ""
	}
	return "CONCAT_WS(' ', 'mysql', @@hostname, @@port, @@datadir" + started + ")"
}

// identityVariable holds the serverIdentity in each session of the pool.
const identityVariable = "@reconcile_server"

type connector struct {
	config   *mysql.Config
	stall    time.Duration
	settings []string
	// password is [dataset.Connection.NewPassword].
	password func(context.Context) (string, error)
}

// connect opens a session for the pool.
func (c connector) connect(ctx context.Context) (driver.Conn, error) {
	conn, socket, err := c.open(ctx)
	if err != nil {
		return nil, err
	}
	id, isServer, err := c.prepareSession(ctx, conn)
	if err != nil {
		_ = conn.Close() // The first error says more.
		return nil, err
	}
	socket.session.Store(&session{c.connectOutsidePool, id, isServer})
	working := fmt.Sprintf(`SELECT IF(%s, COUNT(*), NULL) FROM information_schema.processlist
		WHERE id = %s AND command <> 'Sleep' AND IFNULL(state, '')
			NOT IN ('Writing to net', 'Sending to client', 'Reading from net', 'Receiving from client')`,
		isServer, id)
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
	if c.password != nil {
		var err error
		if config.Passwd, err = c.password(ctx); err != nil {
			return nil, nil, err
		}
	}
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

// prepareSession applies the settings, and returns the session's id and a condition that holds only on its server. It
// asks for the version first, since a server that is too old would refuse the settings with a less helpful error.
func (c connector) prepareSession(ctx context.Context, conn driver.Conn) (id, isServer string, err error) {
	// The LIMIT overrules the server's sql_select_limit.
	answer, err := sqltable.QueryText(ctx, conn, "SELECT CONCAT(CONNECTION_ID(), ' ', VERSION()) LIMIT 1")
	if err != nil {
		return "", "", err
	}
	id, release, _ := strings.Cut(answer, " ")
	if err := checkVersion(release); err != nil {
		return "", "", err
	}
	err = applySettings(c.settings, func(statement string) error {
		_, err := conn.(driver.ExecerContext).ExecContext(ctx, statement, nil)
		return err
	})
	if err != nil {
		return "", "", err
	}
	identity := serverIdentity(release)
	server, err := sqltable.QueryText(ctx, conn, "SELECT HEX("+identityVariable+" := "+identity+")")
	return id, "HEX(" + identity + ") = " + quoteText(server), err
}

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
	id, isServer       string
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
	same, _ := sqltable.QueryText(ctx, conn, "SELECT IF("+s.isServer+", 'yes', 'no')")
	if same == "yes" {
		_, _ = conn.(driver.ExecerContext).ExecContext(ctx, "KILL "+s.id, nil)
	}
}
