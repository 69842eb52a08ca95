package postgres

import (
	"context"
	"crypto/rand"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"regexp"
	"strings"
	"time"

	"github.com/lib/pq"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/dialects/watchdog"
)

// oldestVersion is the first whose catalogue has generated columns and partition trees, and that prints floats in their
// shortest exact form.
const oldestVersion = "12"

var loginRefusal = regexp.MustCompile(
	`authentication|no such (user|database)|not allowed|login|unsupported|SSL required`,
)

// serverIdentity differs between servers, and between runs of one.
const serverIdentity = "extract(epoch FROM pg_postmaster_start_time())::text"

type connector struct {
	config    pq.Config
	stall     time.Duration
	keepAlive net.KeepAliveConfig
	// password is [dataset.Connection.NewPassword].
	password func(context.Context) (string, error)
	hosts    *hostChoice
}

// connect opens a session for the pool. The watchdog finds the session by a random tag in its application name, since a
// connection pooler passes that on but hides the process id.
func (c connector) connect(ctx context.Context) (driver.Conn, error) {
	config, tag := c.config.Clone(), rand.Text()[:8]
	config.ApplicationName = fmt.Sprintf("%.40s %s", config.ApplicationName, tag)
	conn, socket, err := c.open(ctx, config)
	if err != nil {
		return nil, err
	}
	server, err := identify(ctx, conn)
	if err != nil {
		_ = conn.Close() // The first error says more.
		return nil, err
	}
	working := fmt.Sprintf(`SELECT CASE WHEN %s = %s THEN count(*) > 0 END
		FROM pg_stat_activity WHERE strpos(application_name, '%s') > 0
		AND state IN ('active', 'disabled') AND wait_event_type IS DISTINCT FROM 'Client'`,
		serverIdentity, pq.QuoteLiteral(server), tag)
	socket.SetMonitor(&watchdog.Monitor{Connector: sqltable.Connector(c.connectOutsidePool), Working: working})
	return conn, nil
}

// identify returns the server's identity, and refuses a server that is too old.
func identify(ctx context.Context, conn driver.Conn) (string, error) {
	both, err := sqltable.QueryText(ctx, conn, "SELECT "+serverIdentity+" || ' ' || current_setting('server_version')")
	if err != nil {
		return "", err
	}
	server, version, _ := strings.Cut(both, " ")
	return server, sqltable.CheckVersion("PostgreSQL", version, oldestVersion)
}

// connectOutsidePool opens a connection from which the watchdog asks about another.
func (c connector) connectOutsidePool(ctx context.Context) (driver.Conn, error) {
	conn, _, err := c.open(ctx, c.config)
	return conn, err
}

func (c connector) open(ctx context.Context, config pq.Config) (_ driver.Conn, _ *watchdog.Socket, err error) {
	if c.password != nil {
		if config.Password, err = c.password(ctx); err != nil {
			return nil, nil, err
		}
	}
	return c.hosts.open(ctx, config, c.openEitherWay)
}

// openEitherWay tries again with or without TLS, as psql does, if the mode leaves that open and the server refuses the
// first try. By itself, lib/pq gives up TLS only if the server has none, and under "allow" hides the first error.
func (c connector) openEitherWay(ctx context.Context, config pq.Config) (driver.Conn, *watchdog.Socket, error) {
	const notAuthorized = "28000"
	mode := config.SSLMode
	if mode == pq.SSLModeAllow {
		config.SSLMode = pq.SSLModeDisable
	}
	conn, socket, err := c.dial(ctx, config)
	switch {
	case mode == pq.SSLModePrefer && pq.As(err, notAuthorized) != nil:
		config.SSLMode = pq.SSLModeDisable
	case mode == pq.SSLModeAllow && pq.As(err) != nil:
		config.SSLMode = pq.SSLModeRequire
	default:
		return conn, socket, err
	}
	conn, socket, secondErr := c.dial(ctx, config)
	if pq.As(secondErr, notAuthorized) != nil || errors.Is(secondErr, pq.ErrSSLNotSupported) {
		return nil, nil, err
	}
	return conn, socket, secondErr
}

func (c connector) dial(ctx context.Context, config pq.Config) (driver.Conn, *watchdog.Socket, error) {
	opener, err := pq.NewConnectorConfig(config)
	if err != nil {
		return nil, nil, err
	}
	d := &dialer{stall: c.stall, keepAlive: c.keepAlive, prefersTLS: config.SSLMode == pq.SSLModePrefer}
	opener.Dialer(d)
	// lib/pq heeds the context only while it dials.
	defer context.AfterFunc(ctx, d.hangUp)()
	conn, err := opener.Connect(ctx)
	if err != nil {
		d.hangUp()
		return nil, nil, err
	}
	d.connected.Store(true)
	return conn, d.socket.Load(), nil
}
