package sqlite_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/dialects/sqlite"
	"github.com/reconcile/reconcile/reconcile/dataset"
)

func TestStoredValuesAreRead(t *testing.T) {
	t.Parallel()
	db := dialecttest.New(t, dialecttest.SQLite)
	db.Exec(`CREATE TABLE t (a BOOLEAN, b DATETIME, c, d REAL);
		INSERT INTO t VALUES (2, '2024-01-15T10:00:00.500+01:00', X'00', 0.1 + 0.2),
			(1, 1705312800, '2024-01-15T10:00:00Z', -9e999)`)
	dialecttest.WantRows(t, dialecttest.Open(t, sqlite.Open, db.URL).Table("", "T"),
		"1|1705312800|2024-01-15T10:00:00Z|-Infinity", `2|2024-01-15T10:00:00.500+01:00|\x00|0.30000000000000004`)
}

func TestMissingFileIsNotCreated(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "100% absent.db")
	db := dialecttest.Open(t, sqlite.Open, "sqlite:"+path+"?mode=rwc")
	if _, err := db.Table("", "t").Describe(t.Context()); !errors.Is(err, dataset.ErrAbsent) {
		t.Errorf("error = %v", err)
	}
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the file: %v", err)
	}
}

func TestCatalogue(t *testing.T) {
	t.Parallel()
	db := dialecttest.New(t, dialecttest.SQLite)
	db.Exec(
		`CREATE TABLE a (id INTEGER PRIMARY KEY AUTOINCREMENT, s TEXT UNIQUE);
		CREATE TABLE b (x, y, PRIMARY KEY (y, x));
		CREATE INDEX partial ON b (x) WHERE x; CREATE INDEX computed ON b (x + 1); CREATE VIEW w AS SELECT 1`,
	)
	tables := dialecttest.Open(t, sqlite.Open, db.URL)
	if names, err := tables.Tables(t.Context(), ""); err != nil || !slices.Equal(names, []string{"a", "b"}) {
		t.Errorf("Tables = %q, %v", names, err)
	}
	for name, want := range map[string]string{
		"a": "[{[id] true true} {[s] false true}]", "b": "[{[y x] true true}]", "w": "[]",
	} {
		if schema, err := tables.Table(
			"",
			name,
		).Describe(
			t.Context(),
		); err != nil ||
			fmt.Sprint(schema.Indexes) != want {
			t.Errorf("%s: indexes = %v, %v", name, schema.Indexes, err)
		}
	}
}
