package dialecttest

import (
	"context"
	"net/url"
	"os"
	"slices"
	"testing"
	"time"
)

func TestDatabasesRunSQLAndTheirOwnClient(t *testing.T) {
	t.Parallel()
	Each(t, Engines, func(t *testing.T, db *DB) {
		db.Exec("CREATE TABLE t (id int, name text); INSERT INTO t VALUES (1, NULL)")
		db.Apply("INSERT INTO t VALUES (2, 'b');")
		if got := db.Rows("SELECT * FROM t ORDER BY id"); !slices.Equal(got, []string{"1|NULL", "2|b"}) {
			t.Errorf("rows = %q", got)
		}
	})
}

func TestPrivateServerSurvivesACrashAndIsRemoved(t *testing.T) {
	t.Parallel()
	for _, engine := range Servers {
		var dir string
		t.Run(string(engine), func(t *testing.T) {
			server := Start(t, engine)
			dir = server.box.dir
			db := server.New(t)
			db.Exec("CREATE TABLE t (id int); INSERT INTO t VALUES (1)")
			server.Kill()
			if server.Admin.Ping() == nil {
				t.Fatal("a killed server answers")
			}
			require(t, server.Restart())
			db.SQL.SetMaxIdleConns(0)
			if got := db.Rows("SELECT * FROM t"); !slices.Equal(got, []string{"1"}) {
				t.Errorf("rows = %q", got)
			}
		})
		if _, err := os.Stat(dir); err == nil {
			t.Errorf("%s is left behind", dir)
		}
	}
}

func TestProxyFaults(t *testing.T) {
	t.Parallel()
	db := New(t, MariaDB)
	proxy := NewProxy(t, db.Addr())
	u, err := url.Parse(db.Via(proxy.Addr()))
	require(t, err)
	far, err := connect(db.Engine, db.Name, u)
	require(t, err)
	defer far.SQL.Close()
	read := func(timeout time.Duration) error {
		ctx, cancel := context.WithTimeout(t.Context(), timeout)
		defer cancel()
		return far.SQL.GetContext(ctx, new(string), "SELECT repeat('x', 100000)")
	}

	proxy.CutAfter(50_000, 1)
	if read(time.Minute) == nil {
		t.Error("a cut read succeeded")
	}
	proxy.StallAfter(50_000, 1)
	if read(time.Second) == nil {
		t.Error("a stalled read succeeded")
	}
	proxy.StallAfter(0, 0) // On a busy machine that read may have timed out before it met the fault.
	proxy.Delay(100 * time.Millisecond)
	start, before := time.Now(), proxy.Bytes()
	require(t, read(time.Minute))
	if took, passed := time.Since(start), proxy.Bytes()-before; took < 100*time.Millisecond || passed < 100_000 {
		t.Errorf("a delayed read took %v and %d bytes", took, passed)
	}
}

func TestBouncerSharesOneBackend(t *testing.T) {
	t.Parallel()
	pooled := New(t, Postgres).Bouncer(1)
	pooled.SQL.SetMaxIdleConns(0)
	const backend = "SELECT pg_backend_pid()"
	if first, second := pooled.Rows(backend), pooled.Rows(backend); !slices.Equal(first, second) {
		t.Errorf("two clients got backends %v and %v", first, second)
	}
}
