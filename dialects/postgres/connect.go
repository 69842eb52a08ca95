package postgres

import (
	"context"
	"crypto/rand"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"regexp"
	"sync/atomic"
	"time"

	"github.com/lib/pq"

	"github.com/reconcile/reconcile/dialects/sqltable"
)

// cancelGrace is how long a server has to answer a request to cancel.
const cancelGrace = 2 * time.Second

var loginRefusal = regexp.MustCompile(`authentication|no such (user|database)|not allowed|login|unsupported|SSL required`)

// configure reads a URL and the PG* variables as psql does.
func configure(u *url.URL) (pq.Config, error) {
	options := u.Query()
	// lib/pq refuses these, even where they ask for nothing that it lacks.
	for variable, option := range map[string]string{"PGGSSENCMODE": "gssencmode", "PGCHANNELBINDING": "channel_binding"} {
		if os.Getenv(variable) == "require" || options.Get(option) == "require" {
			return pq.Config{}, fmt.Errorf("%s=require is not supported: use sslmode=verify-full", option)
		}
		options.Del(option)
		if err := os.Unsetenv(variable); err != nil {
			return pq.Config{}, err
		}
	}
	options.Set("datestyle", "ISO, MDY")
	options.Set("client_encoding", "UTF8")
	dsn := *u
	dsn.RawQuery = options.Encode()
	if dsn.Host == "" && dsn.Path == "" {
		dsn.Path = "/"
	}
	config, err := pq.NewConfig(dsn.String())
	if config.SSLMode == "" {
		config.SSLMode = pq.SSLModePrefer
	}
	if config.ApplicationName == "" {
		config.ApplicationName = "reconcile"
	}
	return config, err
}

type connector struct {
	config pq.Config
	stall  time.Duration
}

func (c *connector) Driver() driver.Driver { return &pq.Driver{} }

func (c *connector) Connect(ctx context.Context) (driver.Conn, error) {
	// A session is known by its application name, which a pooler passes on, as it does not the process id.
	config := c.config.Clone()
	config.ApplicationName = fmt.Sprintf("%.50s %.8s", config.ApplicationName, rand.Text())
	conn, socket, err := c.open(ctx, config)
	if err == nil {
		socket.SetMonitor(monitor{c, config.ApplicationName})
	}
	return conn, err
}

func (c *connector) open(ctx context.Context, config pq.Config) (driver.Conn, *sqltable.Socket, error) {
	opener, err := pq.NewConnectorConfig(config)
	if err != nil {
		return nil, nil, err
	}
	d := &dialer{stall: c.stall}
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

// dialer makes the sockets of one connection.
type dialer struct {
	stall     time.Duration
	socket    atomic.Pointer[sqltable.Socket]
	connected atomic.Bool
}

func (d *dialer) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	cancelling := d.connected.Load()
	if cancelling {
		// A connection dials again only to cancel its statement, and then waits for an answer that a stalled link never brings.
		time.AfterFunc(cancelGrace, d.hangUp)
	} else {
		d.hangUp() // lib/pq leaves the socket open when it falls back from TLS.
	}
	socket, err := sqltable.Dial(ctx, network, address, d.stall)
	if err != nil {
		return nil, err
	}
	if !cancelling {
		d.socket.Store(socket)
	}
	return socket, nil
}

func (d *dialer) Dial(network, address string) (net.Conn, error) {
	return d.DialContext(context.Background(), network, address)
}

func (d *dialer) DialTimeout(network, address string, _ time.Duration) (net.Conn, error) {
	return d.Dial(network, address)
}

func (d *dialer) hangUp() {
	if socket := d.socket.Load(); socket != nil {
		_ = socket.Close() // It may be closed already.
	}
}

type monitor struct {
	connector   *connector
	application string
}

// Connect and Driver let a monitor open a connection that is not monitored in its turn.
func (m monitor) Connect(ctx context.Context) (driver.Conn, error) {
	conn, _, err := m.connector.open(ctx, m.connector.config)
	return conn, err
}

func (m monitor) Driver() driver.Driver { return m.connector.Driver() }

func (m monitor) Activity(ctx context.Context) sqltable.Activity {
	db := sql.OpenDB(m)
	defer db.Close()
	var working bool
	err := db.QueryRowContext(ctx, `SELECT EXISTS (SELECT FROM pg_catalog.pg_stat_activity
		WHERE state IN ('active', 'disabled') AND wait_event_type IS DISTINCT FROM 'Client'
		AND application_name LIKE `+pq.QuoteLiteral("%"+m.application[len(m.application)-8:])+`)`).Scan(&working)
	switch {
	case errors.As(err, new(*pq.Error)):
		return sqltable.Unknown
	case working:
		return sqltable.Working
	}
	return sqltable.Idle
}
