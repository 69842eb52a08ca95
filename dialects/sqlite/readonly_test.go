//go:build linux

package sqlite_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/ncruces/go-sqlite3"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/dialects/sqlite"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// rerunAsNobody runs the test again in a process of another user if this one is root's, and reports whether it did.
func rerunAsNobody(t *testing.T) bool {
	if os.Geteuid() != 0 {
		return false
	}
	cmd := exec.Command("/proc/self/exe", "-test.run=^"+t.Name()+"$")
	cmd.Dir, cmd.Env = "/", []string{}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Errorf("%v\n%s", err, output)
	}
	return true
}

// openWriter runs SQL on a connection that stays open.
func openWriter(t *testing.T, path, sql string) *sqlite3.Conn {
	t.Helper()
	conn, err := sqlite3.Open(path)
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	must(t, conn.Exec(sql))
	return conn
}

func files(path string) []string {
	found, _ := filepath.Glob(path + "*") // The pattern is well formed.
	return found
}

func setModes(t *testing.T, path string, file, folder os.FileMode) {
	for _, name := range files(path) {
		must(t, os.Chmod(name, file))
	}
	must(t, os.Chmod(filepath.Dir(path), folder))
	t.Cleanup(func() { must(t, os.Chmod(filepath.Dir(path), 0o755)) })
}

func TestReadOnlyFile(t *testing.T) {
	if rerunAsNobody(t) {
		return
	}
	const rows = "CREATE TABLE t (id INTEGER PRIMARY KEY); INSERT INTO t VALUES (1), (2)"
	const wal = "PRAGMA journal_mode = WAL; "
	// A copy of an open database has its rows only in the WAL, as one has after a crash.
	copied := func(suffixes ...string) func(*testing.T, string) {
		return func(t *testing.T, path string) {
			original := filepath.Join(t.TempDir(), "original.db")
			openWriter(t, original, wal+rows)
			for _, suffix := range suffixes {
				content, err := os.ReadFile(original + suffix)
				must(t, errors.Join(err, os.WriteFile(path+suffix, content, 0o644)))
			}
		}
	}
	for state, create := range map[string]func(*testing.T, string){
		"rollback journal": func(t *testing.T, path string) { must(t, openWriter(t, path, rows).Close()) },
		"closed":           func(t *testing.T, path string) { must(t, openWriter(t, path, wal+rows).Close()) },
		"open":             func(t *testing.T, path string) { openWriter(t, path, wal+rows) },
		"WAL and index":    copied("", "-wal", "-shm"),
		"WAL alone":        copied("", "-wal"),
	} {
		for locked, modes := range map[string][2]os.FileMode{
			"file": {0o444, 0o755}, "folder": {0o644, 0o555}, "both": {0o444, 0o555},
		} {
			t.Run(state+"/"+locked, func(t *testing.T) {
				path := filepath.Join(t.TempDir(), "test.db")
				create(t, path)
				setModes(t, path, modes[0], modes[1])
				before := files(path)
				db, err := sqlite.Open(dataset.Connection{URL: "sqlite:" + path})
				must(t, err)
				dialecttest.WantRows(t, db.Table("", "t"), "1", "2")
				must(t, db.Close())
				if !slices.Equal(files(path), before) {
					t.Errorf("the files %q became %q", before, files(path))
				}
			})
		}
	}
}

func TestReadOnlyConnectionSeesLaterWriter(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "test.db")
	must(t, openWriter(t, path, "PRAGMA journal_mode = WAL; CREATE TABLE t (id); INSERT INTO t VALUES (1)").Close())
	table := dialecttest.Open(t, sqlite.Open, "sqlite:"+path+"?mode=ro").Table("", "t")
	dialecttest.WantRows(t, table, "1")
	must(t, openWriter(t, path, "INSERT INTO t VALUES (2)").Close())
	dialecttest.WantRows(t, table, "1", "2")
	openWriter(t, path, "INSERT INTO t VALUES (3)")
	dialecttest.WantRows(t, table, "1", "2", "3")
}

func TestReadOnlyScanStopsAtLaterWriter(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "test.db")
	must(t, openWriter(t, path, `PRAGMA journal_mode = WAL;
		CREATE TABLE t AS SELECT 'old' AS v, zeroblob(500) FROM generate_series(1, 100)`).Close())
	table := dialecttest.Open(t, sqlite.Open, "sqlite:"+path+"?mode=ro").Table("", "t")
	var writer *sqlite3.Conn
	err := table.Scan(t.Context(), dataset.Selection{Columns: []string{"v"}}, func(row value.Cells) error {
		if writer == nil {
			writer = openWriter(t, path, "UPDATE t SET v = 'new'; PRAGMA wal_checkpoint(TRUNCATE)")
		}
		if row.At(0).String() != "old" {
			t.Error("the scan mixes two states of the table")
		}
		return nil
	})
	if !errors.Is(err, dataset.ErrTransient) {
		t.Errorf("error = %v", err)
	}
}
