package dialecttest

import (
	"crypto/rand"
	"database/sql"
	"fmt"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jmoiron/sqlx"
)

// Database is one database, on a server or in a file.
type Database struct {
	Engine Engine
	// Name is the database's name, or SQLite's path.
	Name string
	// URL is its address, without a #table.
	URL string
	// SQL is a pool with every privilege.
	SQL *sqlx.DB

	address *url.URL
}

// Database returns a database of the server, which need not exist.
func (s *Server) Database(name string) (*Database, error) {
	u, err := url.Parse(s.URL)
	if err != nil {
		return nil, err
	}
	u.Path = "/" + name
	return connect(s.Engine, name, u)
}

// SQLiteFile returns the database in the file at an absolute path.
func SQLiteFile(path string) (*Database, error) {
	return connect(SQLite, path, &url.URL{Scheme: "sqlite", Path: path, OmitHost: true})
}

func connect(engine Engine, name string, u *url.URL) (*Database, error) {
	pool, err := recipes[engine].connect(u)
	return &Database{Engine: engine, Name: name, URL: u.String(), SQL: pool, address: u}, err
}

// Table returns the address of a table.
func (d *Database) Table(name string) string { return d.URL + "#" + name }

// Addr returns the server's host and port.
func (d *Database) Addr() string { return d.address.Host }

// Via returns the URL with another host and port, such as a [Proxy]'s.
func (d *Database) Via(addr string) string {
	u := *d.address
	u.Host = addr
	return u.String()
}

// As returns the URL with another user.
func (d *Database) As(user, password string) string {
	u := *d.address
	u.User = url.UserPassword(user, password)
	return u.String()
}

// Command prepares the engine's own client, which reads SQL from standard input
// and stops at the first error.
func (d *Database) Command(args ...string) (*exec.Cmd, error) {
	line := recipes[d.Engine].client(d.address)
	program, err := d.Engine.Program(line[0])
	return exec.Command(program, append(line[1:], args...)...), err
}

// DB is a test's own database. Its methods fail the test on an error.
type DB struct {
	*Database
	t testing.TB
}

// New returns an empty database that is dropped when the test ends. Other tests share its server.
func New(t testing.TB, engine Engine) *DB {
	t.Helper()
	if engine == SQLite {
		database, err := SQLiteFile(filepath.Join(t.TempDir(), "test.db"))
		require(t, err)
		t.Cleanup(func() { _ = database.SQL.Close() })
		db := &DB{database, t}
		db.Exec("PRAGMA user_version = 0") // Makes the file.
		return db
	}
	skipIfShort(t, string(engine))
	server, err := shared[engine]()
	require(t, err)
	db := server.New(t)
	t.Cleanup(func() {
		_ = db.SQL.Close()
		for _, statement := range recipes[engine].drop {
			if _, err := server.Admin.Exec(fmt.Sprintf(statement, db.Name)); err != nil {
				t.Errorf("drop %s: %v", db.Name, err)
			}
		}
	})
	return db
}

// New returns an empty database that lasts as long as the server.
func (s *Server) New(t testing.TB) *DB {
	t.Helper()
	name := uniqueName()
	_, err := s.Admin.Exec(fmt.Sprintf(recipes[s.Engine].create, name))
	require(t, err)
	return s.Open(t, name)
}

// Open returns a database that the server already has.
func (s *Server) Open(t testing.TB, name string) *DB {
	t.Helper()
	database, err := s.Database(name)
	require(t, err)
	t.Cleanup(func() { _ = database.SQL.Close() })
	return &DB{database, t}
}

// uniqueName returns a name for a database. Its letters spell no word or number, so a test that looks
// for one in a report cannot find it in an address.
func uniqueName() string {
	const letters = "gjkqvwxz"
	return "test_" + strings.Map(func(r rune) rune { return rune(letters[int(r)%len(letters)]) }, rand.Text()[:12])
}

// Each runs a parallel subtest with a new database for each engine.
func Each(t *testing.T, engines []Engine, test func(*testing.T, *DB)) {
	t.Helper()
	for _, engine := range engines {
		t.Run(string(engine), func(t *testing.T) {
			t.Parallel()
			test(t, New(t, engine))
		})
	}
}

// For returns the same database, to fail a subtest instead.
func (db *DB) For(t testing.TB) *DB { return &DB{db.Database, t} }

// Before reports whether the server is of an engine, and older than one of its major versions.
func (db *DB) Before(engine Engine, major int) bool {
	db.t.Helper()
	if db.Engine != engine {
		return false
	}
	var own int
	_, err := fmt.Sscanf(db.Rows(recipes[engine].version)[0], "%d", &own)
	require(db.t, err)
	return own < major
}

// Exec runs scripts of one or more statements. Each may get another connection.
func (db *DB) Exec(scripts ...string) {
	db.t.Helper()
	for _, script := range scripts {
		if _, err := db.SQL.Exec(script); err != nil {
			db.t.Fatalf("%s: %v\n%.500s", db.Engine, err, script)
		}
	}
}

// Rows returns a query's rows, each as its values joined by |, with NULL spelt out.
func (db *DB) Rows(query string, args ...any) []string {
	db.t.Helper()
	rows, err := db.SQL.Query(query, args...)
	if err != nil {
		db.t.Fatalf("%s: %v\n%.500s", db.Engine, err, query)
	}
	defer rows.Close()
	columns, err := rows.Columns()
	require(db.t, err)
	var lines []string
	for rows.Next() {
		targets, texts := make([]any, len(columns)), make([]string, len(columns))
		for i := range targets {
			targets[i] = new(sql.NullString)
		}
		require(db.t, rows.Scan(targets...))
		for i, target := range targets {
			texts[i] = "NULL"
			if target.(*sql.NullString).Valid {
				texts[i] = target.(*sql.NullString).String
			}
		}
		lines = append(lines, strings.Join(texts, "|"))
	}
	require(db.t, rows.Err())
	return lines
}

// Apply feeds a script to the engine's own client.
func (db *DB) Apply(script string) {
	db.t.Helper()
	cmd, err := db.Command()
	require(db.t, err)
	cmd.Stdin = strings.NewReader(script)
	if out, err := cmd.CombinedOutput(); err != nil {
		db.t.Fatalf("%s: %v\n%s", cmd.Path, err, out)
	}
}
