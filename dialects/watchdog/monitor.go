package watchdog

import (
	"context"
	"database/sql"
	"database/sql/driver"
)

// Monitor asks the server, over another connection, what a socket's session is doing.
type Monitor struct {
	// Connector opens a connection outside the pool, which may be full.
	Connector driver.Connector
	// Working is a query for whether the server is running a statement of the session, as opposed to waiting for the
	// client. It must give NULL on any other server, since a load balancer may send it to one.
	Working string
}

// activity is what a server says of one of its sessions.
type activity int

const (
	idle activity = iota
	working
	unknown
)

// ask runs the Working query. A server that cannot be reached counts as idle. If one is reached but does not answer,
// the result is unknown, since it may be a connection pooler with no connection to spare.
func (m *Monitor) ask(ctx context.Context) activity {
	db := sql.OpenDB(m.Connector)
	defer db.Close()
	conn, err := db.Conn(ctx)
	if err != nil {
		if ConnectionLost(err) || ctx.Err() != nil {
			return idle
		}
		return unknown
	}
	defer conn.Close()
	var busy bool
	if err := conn.QueryRowContext(ctx, m.Working).Scan(&busy); err != nil {
		return unknown
	}
	if busy {
		return working
	}
	return idle
}
