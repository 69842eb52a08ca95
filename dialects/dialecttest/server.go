package dialecttest

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/jmoiron/sqlx"
)

// Server is a PostgreSQL, MariaDB or MySQL server.
type Server struct {
	Engine Engine
	// URL is the administrator's address.
	URL string
	// Admin is the administrator's pool.
	Admin *sqlx.DB

	host string
	// box is nil for a server that was already running.
	box  *sandbox
	line []string
}

// Start returns a server that is the test's own, to stop or kill. Options go on
// its command line, as --max-allowed-packet=16M or --max_connections=5.
func Start(t testing.TB, engine Engine, options ...string) *Server {
	t.Helper()
	skipIfShort(t, string(engine))
	s, err := Launch(engine, options...)
	require(t, err)
	t.Cleanup(func() { require(t, s.Close()) })
	return s
}

// Launch is [Start] outside a test.
func Launch(engine Engine, options ...string) (*Server, error) {
	template, err := engine.template()
	if err != nil {
		return nil, err
	}
	return launch(engine, func(data string) error { return os.CopyFS(data, os.DirFS(template)) }, options)
}

// launch starts a server on the data folder that fill makes.
func launch(engine Engine, fill func(data string) error, options []string) (s *Server, err error) {
	r := recipes[engine]
	port, err := reservePort()
	if err != nil {
		return nil, err
	}
	s, err = attach(engine, fmt.Sprintf(r.address, port))
	if err != nil {
		return nil, err
	}
	s.box, err = newSandbox(r.refusesRoot, r.crash)
	if err != nil {
		return nil, err
	}
	data := filepath.Join(s.box.dir, "data")
	s.line = append(r.serve(data, port), options...)
	s.line[0], err = engine.Program(s.line[0])
	err = errors.Join(err, fill(data), os.Chmod(data, 0o700))
	if err == nil {
		err = s.Restart()
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Obtain returns the server that the engine's [Engine.Variable] points at, or
// else launches one with the options.
func Obtain(engine Engine, options ...string) (*Server, error) {
	if address := os.Getenv(engine.Variable()); address != "" {
		return attach(engine, address)
	}
	return Launch(engine, options...)
}

func attach(engine Engine, address string) (*Server, error) {
	u, err := url.Parse(address)
	if err != nil {
		return nil, fmt.Errorf("%s is not a URL", engine.Variable())
	}
	admin, err := recipes[engine].connect(u)
	if err != nil {
		return nil, err
	}
	admin.SetMaxIdleConns(0) // So that none goes stale in a restart.
	return &Server{Engine: engine, URL: address, Admin: admin, host: u.Host}, nil
}

// shared holds the servers of [New], each started on first use.
var shared = map[Engine]func() (*Server, error){
	Postgres: sync.OnceValues(func() (*Server, error) { return Obtain(Postgres) }),
	MariaDB:  sync.OnceValues(func() (*Server, error) { return Obtain(MariaDB) }),
	MySQL:    sync.OnceValues(func() (*Server, error) { return Obtain(MySQL) }),
}

// Addr returns the server's host and port.
func (s *Server) Addr() string { return s.host }

// Stop shuts a private server down cleanly.
func (s *Server) Stop() { s.box.end(recipes[s.Engine].stop) }

// Kill ends a private server as a crash would.
func (s *Server) Kill() { s.box.end(s.box.crash) }

// Restart stops a private server if it runs, starts it on the same port and
// data, and waits until it answers.
func (s *Server) Restart() error {
	s.Stop()
	return s.box.start(s.line, s.Admin.PingContext)
}

// Close ends and removes the server, unless it was already running.
func (s *Server) Close() error {
	err := s.Admin.Close()
	if s.box != nil {
		err = errors.Join(err, s.box.close())
	}
	return err
}
