package job

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
)

// session is one run of a job. Datasets on the same connection share a pool.
type session struct {
	*Runner
	job     *config.Job
	pools   map[config.Connection]reconcile.Database
	started time.Time
	// leftOut is set once the tables of whole databases are paired.
	leftOut []reconcile.Omission
	// unlisted has a failed pair for each of them that may have more tables than were paired.
	unlisted []*reconcile.PairResult
}

func (r *Runner) session(job *config.Job) *session {
	return &session{Runner: r, job: job, started: time.Now(), pools: map[config.Connection]reconcile.Database{}}
}

func (s *session) close() {
	for _, pool := range s.pools {
		_ = pool.Close() // Every write has been committed or reported by now.
	}
}

func (s *session) database(c config.Connection) (reconcile.Database, error) {
	if pool, open := s.pools[c]; open {
		return pool, nil
	}
	password := c.Password.Reveal()
	if c.PasswordFile != "" {
		content, err := os.ReadFile(string(c.PasswordFile))
		if err != nil {
			return nil, fmt.Errorf("password_file: %w", err)
		}
		password = strings.TrimRight(string(content), "\r\n")
	}
	pool, err := s.OpenDatabase(reconcile.Connection{
		URL: c.URL.Reveal(), Password: password, MaxConnections: c.MaxConnections,
		MaxLag: c.MaxLag, Zone: c.Timezone.Location, ZeroDatesNull: c.ZeroDates == config.ZeroDatesNull,
	})
	if err != nil {
		return nil, err
	}
	s.pools[c] = pool
	return pool, nil
}

// input opens one dataset. Its own settings win over shared, whose types and
// date format are for files only.
func (s *session) input(p place, shared config.Reading) (in reconcile.Input, err error) {
	if !p.isFile() {
		shared = config.Reading{Map: shared.Map}
	}
	reading := overlay(shared, p.reading)
	in = reconcile.Input{
		Name:       p.name,
		Where:      p.where,
		Rename:     reading.Map,
		Types:      reading.Types,
		DateFormat: reading.DateFormat,
	}
	if p.isFile() {
		p.file.Encoding = reading.Encoding
		in.Dataset, err = s.OpenFile(p.file)
		return in, err
	}
	db, err := s.database(p.connection)
	switch {
	case err != nil:
		return in, err
	case p.whole():
		return in, fmt.Errorf("%s is a whole database: name a table after a #", db)
	case p.query != "":
		in.Dataset = db.Query(p.query)
	default:
		in.Dataset = db.Table(p.table.schema, p.table.name)
	}
	return in, nil
}
