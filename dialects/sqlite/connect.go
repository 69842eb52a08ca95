package sqlite

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"
	sqlitedriver "github.com/ncruces/go-sqlite3/driver"

	"github.com/reconcile/reconcile/reconcile/dataset"
)

// errOptions stands in for the driver's errors, which quote the options, where a key may be.
var errOptions = errors.New("SQLite refused one of the address's options")

// maxMemory is what a connection may take. The driver's default is too little for a statement with a large value.
const maxMemory = 2 << 30

// accessMode is a way to open the file. The value of a read-only mode is the name of its VFS.
type accessMode string

const (
	readWrite accessMode = ""
	// readShared reads a file that has a rollback journal, or a WAL with an index.
	readShared accessMode = "reconcile-read-shared"
	// readAlone reads a file in WAL mode that no writer has open, and keeps the WAL's index in memory.
	readAlone accessMode = "reconcile-read-alone"
)

type connector struct {
	path     string
	options  url.Values
	lockWait time.Duration
}

// busyTimeout returns the pragma that limits a wait for the file's lock.
func busyTimeout(wait time.Duration) string {
	return fmt.Sprintf("busy_timeout(%d)", min(wait.Milliseconds()+1, math.MaxInt32))
}

// connect opens the file for writing if it may, and else for reading only.
func (c connector) connect(ctx context.Context) (driver.Conn, error) {
	_, err := os.Stat(c.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w: the file %s does not exist", dataset.ErrAbsent, c.path)
	}
	mode := readWrite
	if c.options.Get("mode") == "ro" {
		mode = readShared
	}
	for {
		conn, err := c.open(ctx, mode)
		switch {
		case mode == readWrite && (errors.Is(err, sqlite3.CANTOPEN) || errors.Is(err, sqlite3.READONLY)):
			mode = readShared
		case mode == readShared && errors.Is(err, errNoIndex):
			mode = readAlone
		case mode == readAlone && errors.Is(err, errWriterArrived):
			mode = readShared
		default:
			return conn, err
		}
	}
}

func (c connector) open(ctx context.Context, mode accessMode) (driver.Conn, error) {
	opener, err := (&sqlitedriver.SQLite{}).OpenConnector(c.uri(mode))
	if err != nil {
		return nil, errOptions
	}
	opened, err := opener.Connect(sqlite3.WithMaxMemory(ctx, maxMemory))
	if errors.Is(err, sqlite3.ERROR) {
		return nil, errOptions
	}
	if err != nil {
		return nil, err
	}
	conn := &connection{driverConnection: opened.(driverConnection), mode: mode}
	if err := conn.prepare(ctx); err != nil {
		_ = conn.Close() // The first error says more.
		return nil, err
	}
	return conn, nil
}

func (c connector) uri(mode accessMode) string {
	options, pragmas := maps.Clone(c.options), []string{busyTimeout(c.lockWait)}
	options.Set("mode", "rw")
	if mode != readWrite {
		options.Set("mode", "ro")
		options.Set("vfs", string(mode))
	}
	if mode == readAlone {
		pragmas = append(pragmas, "locking_mode(exclusive)") // This is how SQLite is told to keep the index in memory.
	}
	options["_pragma"] = slices.Concat(pragmas, options["_pragma"], []string{"query_only(1)"})
	query := strings.ReplaceAll(options.Encode(), "+", "%20")
	return (&url.URL{Scheme: "file", OmitHost: true, Path: filepath.ToSlash(c.path), RawQuery: query}).String()
}

// driverConnection is what [database/sql] uses of the driver's connections.
type driverConnection interface {
	sqlitedriver.Conn
	driver.ExecerContext
	driver.NamedValueChecker
	driver.Validator
}

// connection passes every statement through [strictNames].
type connection struct {
	driverConnection
	mode accessMode
	// largestRow is the size of the largest row that the connection has read.
	largestRow int
}

// prepare ends with a read, since only that opens the WAL.
func (c *connection) prepare(ctx context.Context) error {
	// SQLite's own builds accept strings in double quotes, so views and triggers have them.
	if _, err := c.Raw().Config(sqlite3.DBCONFIG_DQS_DML, true); err != nil {
		return err
	}
	if err := loadModules(c.Raw()); err != nil {
		return err
	}
	_, err := c.ExecContext(ctx, "PRAGMA schema_version", nil)
	return err
}

func (c *connection) PrepareContext(ctx context.Context, sql string) (driver.Stmt, error) {
	return c.driverConnection.PrepareContext(ctx, strictNames(sql))
}

func (c *connection) ExecContext(ctx context.Context, sql string, args []driver.NamedValue) (driver.Result, error) {
	return c.driverConnection.ExecContext(ctx, strictNames(sql), args)
}

// ResetSession drops a connection whose cached pages would hide the commits of a writer that came after it.
func (c *connection) ResetSession(context.Context) error {
	if c.mode == readAlone && hasIndex(c.Raw().Filename("main").String()) {
		return driver.ErrBadConn
	}
	return nil
}

// maxKeptRow is the size of the largest row after which a connection is used again.
const maxKeptRow = 16 << 20

// IsValid drops a connection that has read a very large row, since only closing gives SQLite's memory back.
func (c *connection) IsValid() bool {
	return c.largestRow <= maxKeptRow && c.driverConnection.IsValid()
}
