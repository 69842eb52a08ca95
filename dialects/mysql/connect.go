package mysql

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/reconcile/reconcile/dialects/sqltable"
)

// cancelGrace is how long a server has to take a KILL QUERY.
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

type connector struct {
	config *mysql.Config
	stall  time.Duration
}

func (c *connector) Driver() driver.Driver { return &mysql.MySQLDriver{} }

func (c *connector) Connect(ctx context.Context) (driver.Conn, error) {
	link := &link{config: c.config}
	config := c.config.Clone()
	config.DialFunc = func(ctx context.Context, network, address string) (_ net.Conn, err error) {
		link.Socket, err = sqltable.Dial(ctx, network, address, c.stall)
		return link, err
	}
	opener, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	conn, err := opener.Connect(ctx)
	if errors.Is(err, mysql.ErrInvalidConn) {
		return nil, &net.OpError{Op: "handshake", Net: config.Net, Err: errors.New("no answer from a MySQL server at " + config.Addr)}
	}
	if err != nil {
		return nil, err
	}
	id, err := prepareSession(ctx, conn)
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	link.id.Store(id)
	link.SetMonitor(link)
	return conn, nil
}

// prepareSession applies the settings and returns the session's id.
func prepareSession(ctx context.Context, conn driver.Conn) (int64, error) {
	for _, statement := range settings {
		if _, err := conn.(driver.ExecerContext).ExecContext(ctx, statement, nil); err != nil {
			return 0, err
		}
	}
	rows, err := conn.(driver.QueryerContext).QueryContext(ctx, "SELECT CAST(CONNECTION_ID() AS SIGNED)", nil)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	row := make([]driver.Value, 1)
	err = rows.Next(row)
	id, _ := row[0].(int64)
	return id, err
}

// link is the socket of one session.
type link struct {
	*sqltable.Socket
	config *mysql.Config
	id     atomic.Int64
}

// Close also stops a statement that is under way. The driver cancels by
// closing the socket, which the server does not notice until it has rows to send.
func (l *link) Close() error {
	if id := l.id.Swap(0); id != 0 && l.Waiting() {
		ctx, cancel := context.WithTimeout(context.Background(), cancelGrace)
		defer cancel()
		// If this fails there is no other way to reach the server.
		_ = l.aside(func(db *sql.DB) error {
			_, err := db.ExecContext(ctx, fmt.Sprint("KILL QUERY ", id))
			return err
		})
	}
	return l.Socket.Close()
}

func (l *link) Activity(ctx context.Context) sqltable.Activity {
	var working bool
	err := l.aside(func(db *sql.DB) error {
		return db.QueryRowContext(ctx, fmt.Sprint(`SELECT COUNT(*) FROM information_schema.processlist WHERE command <> 'Sleep'
			AND IFNULL(state, '') NOT IN ('Writing to net', 'Sending to client', 'Reading from net', 'Receiving from client')
			AND id = `, l.id.Load())).Scan(&working)
	})
	switch {
	case errorNumber(err) != 0:
		return sqltable.Unknown
	case working:
		return sqltable.Working
	}
	return sqltable.Idle
}

// aside runs work on a connection outside the pool, which may be full.
func (l *link) aside(work func(*sql.DB) error) error {
	opener, err := mysql.NewConnector(l.config)
	if err != nil {
		return err
	}
	db := sql.OpenDB(opener)
	defer db.Close()
	return work(db)
}
