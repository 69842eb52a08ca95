package watchdog

import (
	"context"
	"database/sql"
	"database/sql/driver"
)

// Monitor looks at a socket's session from another connection.
type Monitor struct {
	// Connector opens a connection outside the pool, which may be full.
	Connector driver.Connector
	// Working is a statement that tells whether the server is at work on the
	// session, rather than waiting for the client. It gives NULL on another
	// server, such as a load balancer may lead to.
	Working string
}

// activity is what a server says of one of its sessions.
type activity int

const (
	idle activity = iota
	working
	unknown
)

// ask counts a server that cannot be reached as idle. One that is reached and
// does not answer may be a pooler with no connection to spare.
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
