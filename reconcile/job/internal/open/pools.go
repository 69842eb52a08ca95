package open

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/job/internal/address"
)

// Pools has the connection pools of one run. Datasets on the same connection share a pool, which stays open until
// [Pools.Close]. It is safe for concurrent use.
type Pools struct {
	// Open makes a pool, without connecting.
	Open func(reconcile.Connection) (reconcile.Database, error)
	Job  *config.Job
	// Dir is the folder in which password commands run.
	Dir string
	// Tracer may be nil.
	Tracer *Tracer
	// GivesWay has the pools pause while a server is above its max_load. Meter, if set, is told of the pauses.
	GivesWay bool
	Meter    *reconcile.Meter

	mu           sync.Mutex
	byConnection map[config.Connection]reconcile.Database
	// byServer has the first pool on each server, whose limit on connections the others share. It stays empty for a job
	// without for_each.
	byServer map[server]reconcile.Database
}

// server is a connection without its database.
type server struct {
	url            string
	maxConnections int
}

// Database returns the pool for a connection, and opens it on first use.
func (p *Pools) Database(c config.Connection) (reconcile.Database, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if pool, isOpen := p.byConnection[c]; isOpen {
		return pool, nil
	}
	if p.byConnection == nil {
		p.byConnection, p.byServer = map[config.Connection]reconcile.Database{}, map[server]reconcile.Database{}
	}
	url, _, _ := address.SplitURL(c.URL.Reveal())
	key := server{url, c.MaxConnections}
	pool, err := p.open(c, p.byServer[key])
	if err != nil {
		return nil, err
	}
	p.byConnection[c] = pool
	if p.Job.ForEach != nil && p.byServer[key] == nil {
		p.byServer[key] = pool
	}
	return pool, nil
}

// open makes a pool, which shares the limit on connections of sibling unless that is nil.
func (p *Pools) open(c config.Connection, sibling reconcile.Database) (reconcile.Database, error) {
	password := c.Password.Reveal()
	if c.PasswordFile != "" {
		content, err := os.ReadFile(string(c.PasswordFile))
		if err != nil {
			return nil, fmt.Errorf("password_file: %w", err)
		}
		password = strings.TrimRight(string(content), "\r\n")
	}
	connection := reconcile.Connection{
		URL: c.URL.Reveal(), Password: password, MaxConnections: c.MaxConnections,
		MaxLag: cmp.Or(p.Job.MaxLag, c.MaxLag), MaxLockWait: c.MaxLockWait,
		Zone: c.Timezone.Location, ZeroDatesNull: c.ZeroDates == config.ZeroDatesNull,
		SharesLimitWith: sibling,
	}
	if c.PasswordCommand != nil {
		connection.NewPassword = passwordCommand(*c.PasswordCommand, p.Dir)
	}
	if p.Tracer != nil {
		connection.Trace = p.Tracer.trace
	}
	if p.GivesWay {
		connection.MaxLoad, connection.Pauses = c.MaxLoad, p.Meter
	}
	return p.Open(connection)
}

// Close closes all the pools.
func (p *Pools) Close() {
	for _, pool := range p.byConnection {
		_ = pool.Close() // Every write has been committed or reported by now.
	}
}
