package history

import (
	"cmp"
	"context"
	"database/sql/driver"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/jmoiron/sqlx"
	_ "github.com/ncruces/go-sqlite3/driver" // registers sqlite3
)

const fileName = "history.db"

// migrations holds one script for each version of the schema, in order of name.
// A released script never changes: a change is the next script.
//
//go:embed migrations/*.sql
var migrations embed.FS

// Store is an open state folder. It is safe for concurrent use.
type Store struct {
	folder
	db *sqlx.DB
	// file is the database that db has open.
	file atomic.Pointer[fs.FileInfo]
	// masks is nil until [Store.SetMasks] is called.
	masks atomic.Pointer[func(job string) map[string][]string]
}

// Exists reports whether anything has been recorded in the folder.
func Exists(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, fileName))
	return !errors.Is(err, fs.ErrNotExist)
}

// Open opens the state folder, creating it for its owner alone if it is absent,
// and brings its schema up to date.
func Open(ctx context.Context, dir string) (*Store, error) {
	path := filepath.Join(dir, fileName)
	options := url.Values{
		"_pragma": {
			"busy_timeout(30000)", "journal_mode(wal)", "synchronous(normal)", "foreign_keys(on)",
			"secure_delete(on)", // A key that is purged must not stay in a free page.
		},
		"_txlock": {"immediate"},
		"mode":    {"rw"}, // A new connection must not put an empty file in the place of a lost one.
		"modeof":  {path}, // for the journal files
	}
	query := strings.ReplaceAll(options.Encode(), "+", "%20") // SQLite does not read + as a space.
	address := url.URL{Scheme: "file", OmitHost: true, Path: filepath.ToSlash(path), RawQuery: query}
	db, err := sqlx.Open("sqlite3", address.String())
	if err != nil {
		return nil, fmt.Errorf("state folder %s: %w", dir, err)
	}
	db.SetMaxOpenConns(1)
	s := &Store{folder: folder(dir), db: db}
	if err := s.Reopen(ctx); err != nil {
		if Exists(dir) {
			err = cmp.Or(s.checkRoom(), err) // SQLite calls a full disk an I/O error.
		}
		return nil, errors.Join(fmt.Errorf("state folder %s: %w", dir, err), db.Close())
	}
	return s, nil
}

// Reopen leaves any file that the store has open for the one that is in the folder now, and creates what is absent.
func (s *Store) Reopen(ctx context.Context) error {
	if err := os.MkdirAll(s.path(lockFolder), 0o700); err != nil {
		return err
	}
	// SQLite does not wait for another process that is switching the file to WAL.
	unlock, err := s.lock(ctx, "schema")
	if err != nil {
		return err
	}
	defer unlock()

	if s.file.Load() != nil {
		conn, err := s.db.Conn(ctx)
		if err == nil {
			_ = conn.Raw(func(any) error { return driver.ErrBadConn }) // This has the pool close the connection.
		}
	}
	path := s.path(fileName)
	if !Exists(string(s.folder)) {
		removeJournals(path)
		// The mode keeps sample keys private in a folder that was made with a wider one.
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			return err
		}
	}
	file, err := os.Stat(path)
	if err != nil {
		return err
	}
	if err := s.transact(ctx, func(tx *sqlx.Tx) error { return migrate(ctx, tx, migrations) }); err != nil {
		return fmt.Errorf("%s: %w", fileName, err)
	}
	s.file.Store(&file)
	return nil
}

func migrate(ctx context.Context, tx *sqlx.Tx, scripts fs.FS) error {
	names, err := fs.Glob(scripts, "migrations/*.sql")
	if err != nil {
		return err
	}
	var version int
	if err := tx.GetContext(ctx, &version, "PRAGMA user_version"); err != nil {
		return err
	}
	if version > len(names) {
		return fmt.Errorf("its schema has version %d, and this release knows up to %d: "+
			"upgrade reconcile, or use another folder", version, len(names))
	}
	for ; version < len(names); version++ {
		script, err := fs.ReadFile(scripts, names[version])
		if err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, fmt.Sprintf("%s; PRAGMA user_version = %d", script, version+1)); err != nil {
			return fmt.Errorf("migrate to version %d: %w", version+1, err)
		}
	}
	return nil
}

func (s *Store) transact(ctx context.Context, work func(*sqlx.Tx) error) error {
	tx, err := s.db.BeginTxx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if err := work(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// Close closes the database.
func (s *Store) Close() error { return s.db.Close() }
