package job

import (
	"regexp"
	"sync"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
)

// pools has the connection pools of one run.
type pools struct {
	// members has a run for each member of a job with for_each. It is complete before any of them starts.
	members []*jobRun
	// targets has the members' targets, which are described when a glob first needs them.
	targets         []describedTarget
	describeTargets sync.Once

	mu           sync.Mutex
	byConnection map[config.Connection]reconcile.Database
	// byServer has the first pool on each server, whose limit on connections the members' other pools share. It is nil
	// for a job without for_each.
	byServer map[server]reconcile.Database
}

// server is a connection without its database.
type server struct {
	url            string
	maxConnections int
}

func newPools(job *config.Job) *pools {
	p := &pools{byConnection: map[config.Connection]reconcile.Database{}}
	if job.ForEach != nil {
		p.byServer = map[server]reconcile.Database{}
	}
	return p
}

// get returns the pool for a connection. On first use it calls open, with any pool whose limit the new one shares.
func (p *pools) get(
	c config.Connection, open func(sibling reconcile.Database) (reconcile.Database, error),
) (reconcile.Database, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if pool, isOpen := p.byConnection[c]; isOpen {
		return pool, nil
	}
	url, _, _ := splitURL(c.URL.Reveal())
	key := server{url, c.MaxConnections}
	pool, err := open(p.byServer[key])
	if err != nil {
		return nil, err
	}
	p.byConnection[c] = pool
	if p.byServer != nil && p.byServer[key] == nil {
		p.byServer[key] = pool
	}
	return pool, nil
}

func (p *pools) close() {
	for _, pool := range p.byConnection {
		_ = pool.Close() // Every write has been committed or reported by now.
	}
}

var serverAndDatabase = regexp.MustCompile(`(?s)^((?i:sqlite:)|\w+://[^/?]*|)([^?]*)(.*)$`)

// splitURL returns the parts of a connection's URL that name the server and the database, and its options. All SQLite
// files count as one server.
func splitURL(url string) (server, database, options string) {
	parts := serverAndDatabase.FindStringSubmatch(url)
	return parts[1], parts[2], parts[3]
}
