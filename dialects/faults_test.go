package dialects_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile"
)

var strategies = []reconcile.Strategy{reconcile.Ranges, reconcile.Scan, reconcile.Buckets}

// drifted is the outcome for the tables of [loadDrifted].
const drifted = "4997 equal, changed [2500], missing [7 4999]"

// loadDrifted makes the tables s and t, of about 100 kB each.
func loadDrifted(db *dialecttest.DB) {
	f := dialecttest.Numbered(5000, "name")
	db.Load("s", f)
	db.Load("t", f)
	db.Exec("DELETE FROM t WHERE id IN (7, 4999); UPDATE t SET name = 'other' WHERE id = 2500")
}

func driftedPair(t *testing.T, sourceURL, targetURL string) reconcile.Pair {
	return reconcile.Pair{Source: input(t, sourceURL, "s"), Target: input(t, targetURL, "t"), ChunkRows: 500}
}

func wantDrifted(t *testing.T, result *reconcile.PairResult) {
	t.Helper()
	if got := outcome(t, result); got != drifted {
		t.Errorf("by %s:\n got %.300s\nwant %s", result.Strategy, got, drifted)
	}
}

// wantRefusal checks that a run on the tables of [loadDrifted] failed for a reason, and wrote nothing.
func wantRefusal(t *testing.T, db *dialecttest.DB, result *reconcile.PairResult, reason string) {
	t.Helper()
	if result.Status != reconcile.StatusError || !strings.Contains(result.Error, reason) ||
		result.Counts != (reconcile.Counts{}) {
		t.Errorf("got %s, %+v and %q; want an error about %q", result.Status, result.Counts, result.Error, reason)
	}
	if got := db.For(t).Rows("SELECT (SELECT count(*) FROM s), (SELECT count(*) FROM t)"); got[0] != "5000|4998" {
		t.Errorf("the tables now have %s rows", got)
	}
}

// background starts a run, and returns a function that waits for its result.
func background(
	ctx context.Context,
	t *testing.T,
	pair reconcile.Pair,
	tuning reconcile.Tuning,
) func() *reconcile.PairResult {
	done := make(chan *reconcile.Result, 1)
	go func() { done <- reconcile.Run(ctx, []reconcile.Pair{pair}, tuning) }()
	return func() *reconcile.PairResult {
		result := <-done
		t.Cleanup(result.Close)
		return result.Pairs[0]
	}
}

// reachedImpatiently returns a database that has answered, and whose connections soon count as stalled. On a busy
// machine the first can stall in its handshake, which a run does not retry.
func reachedImpatiently(t *testing.T, url string) reconcile.Database {
	database := connect(t, reconcile.Connection{URL: url + "?stall_timeout=300ms"})
	eventually(t, "the server answers", func() bool {
		_, err := database.Tables(t.Context(), "")
		return err == nil
	})
	return database
}

func TestLostConnectionsAreRetried(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, servers, func(t *testing.T, db *dialecttest.DB) {
		loadDrifted(db)
		arms := map[string]func(*dialecttest.Proxy, int64, int){
			"cut":   (*dialecttest.Proxy).CutAfter,
			"stall": (*dialecttest.Proxy).StallAfter,
		}
		for name, arm := range arms {
			for _, strategy := range strategies {
				for _, after := range []int64{4000, 6000, 9000} {
					t.Run(fmt.Sprint(name, " ", strategy, " after ", after), func(t *testing.T) {
						t.Parallel()
						proxy := dialecttest.NewProxy(t, db.Addr())
						pair := driftedPair(t, db.URL, db.URL)
						pair.Target.Dataset = reachedImpatiently(t, db.Via(proxy.Addr())).Table("", "t")
						pair.Strategy = strategy
						arm(proxy, after, 1)
						wantDrifted(t, run(t, pair, reconcile.Tuning{}))
						if proxy.Faults() != 1 {
							t.Errorf("the proxy made %d faults", proxy.Faults())
						}
					})
				}
			}
		}
	})
}

func TestUnreadTailIsNeverMissing(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, servers, func(t *testing.T, db *dialecttest.DB) {
		loadDrifted(db)
		proxy := dialecttest.NewProxy(t, db.Addr())
		proxy.CutAfter(40_000, dialecttest.Always)
		pair := driftedPair(t, db.URL, db.Via(proxy.Addr()))
		pair.Strategy, pair.Write = reconcile.Scan, &reconcile.WriteOptions{}
		ctx, giveUp := context.WithCancel(t.Context())
		defer giveUp()
		wait := background(ctx, t, pair, reconcile.Tuning{})
		eventually(t, "the third try", func() bool { return proxy.Faults() >= 3 })
		giveUp()
		wantRefusal(t, db, wait(), "")
	})
}

func TestServerRestartIsRetried(t *testing.T) {
	t.Parallel()
	for _, engine := range (engines{dialecttest.Postgres, dialecttest.MariaDB}) {
		t.Run(string(engine), func(t *testing.T) {
			t.Parallel()
			server := dialecttest.Start(t, engine)
			db := server.New(t)
			loadDrifted(db)
			for _, end := range []func(){server.Stop, server.Kill} {
				var meter reconcile.Meter
				wait := background(t.Context(), t, driftedPair(t, db.URL, db.URL),
					reconcile.Tuning{Meter: &meter, MaxRowsPerSecond: 4000, Workers: 1})
				eventually(t, "reading begins", func() bool { return meter.Read().Done > 0 })
				end()
				if err := server.Restart(); err != nil {
					t.Fatal(err)
				}
				wantDrifted(t, wait())
			}
		})
	}
}

func TestBehindPgBouncer(t *testing.T) {
	t.Parallel()
	db := dialecttest.New(t, dialecttest.Postgres)
	loadDrifted(db)
	const backends = 3
	pooled := db.Bouncer(backends)
	pair := driftedPair(t, pooled.URL, pooled.URL)
	pairs := slices.Repeat([]reconcile.Pair{pair}, 16)
	for i := range pairs {
		pairs[i].Strategy, pairs[i].ChunkRows, pairs[i].Settle = strategies[i%len(strategies)], 10+i, time.Nanosecond
	}
	result := reconcile.Run(t.Context(), pairs, reconcile.Tuning{Workers: 8})
	defer result.Close()
	for _, r := range result.Pairs {
		wantDrifted(t, r)
	}
	// Each open transaction holds another of the backends. PgBouncer sets the excepted ones for each client itself.
	for range backends {
		tx := pooled.SQL.MustBegin()
		defer func() { _ = tx.Rollback() }()
		var leaked []string
		const changedSettings = `SELECT name FROM pg_settings WHERE source = 'session' AND setting <> reset_val
			AND name NOT IN
			('client_encoding', 'DateStyle', 'TimeZone', 'standard_conforming_strings', 'application_name')`
		err := tx.Select(&leaked, changedSettings)
		if err != nil || len(leaked) > 0 {
			t.Errorf("settings left for other clients: %q, %v", leaked, err)
		}
	}
}

// A condition that takes a minute, and a query for the sessions that are in it.
const (
	postgresSleep    = "pg_sleep(60) IS NOT NULL"
	postgresSleepers = "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'"
)

func TestCancellingStopsTheServersQueries(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, servers, func(t *testing.T, db *dialecttest.DB) {
		loadDrifted(db)
		slow := "sleep(60) = 0"
		running := "SELECT id FROM information_schema.processlist WHERE db = database() AND state = 'User sleep'"
		if db.Engine == dialecttest.Postgres {
			slow, running = postgresSleep, postgresSleepers
		}
		for _, strategy := range strategies {
			pair, spill := driftedPair(t, db.URL, db.URL), t.TempDir()
			pair.Strategy, pair.Target.Where = strategy, "CASE WHEN id = 4000 THEN "+slow+" ELSE true END"
			ctx, interrupt := context.WithCancel(t.Context())
			wait := background(ctx, t, pair, reconcile.Tuning{Memory: 1 << 10, TempDir: spill})
			eventually(t, "the query runs", func() bool { return len(db.Rows(running)) > 0 })
			interrupt()
			if result := wait(); !errors.Is(result.Err, context.Canceled) {
				t.Errorf("by %s: %v", strategy, result.Err)
			}
			eventually(t, "the query stops", func() bool { return len(db.Rows(running)) == 0 })
			if left, _ := os.ReadDir(spill); len(left) > 0 {
				t.Errorf("spill files are left: %v", left)
			}
		}
	})
}

// The test runs itself again where files cannot grow, which needs no privilege, unlike a small file system.
func TestNoRoomToSpill(t *testing.T) {
	t.Parallel()
	const variable = "RECONCILE_TEST_SPILL_URL"
	if url := os.Getenv(variable); url != "" {
		pair := driftedPair(t, url, url)
		pair.Strategy = reconcile.Scan
		fmt.Println(outcome(t, run(t, pair, reconcile.Tuning{Memory: 1 << 10})))
		return
	}
	db := dialecttest.New(t, dialecttest.SQLite)
	loadDrifted(db)
	child := exec.Command("sh", "-c", `ulimit -f 8 && exec "$0" -test.run '^TestNoRoomToSpill$'`, os.Args[0])
	child.Env = append(os.Environ(), variable+"="+db.URL)
	out, _ := child.CombinedOutput()
	if !strings.HasPrefix(string(out), "error: ") || !strings.Contains(string(out), "Tuning.TempDir") {
		t.Errorf("got %q, want an error that names the option", out)
	}
}
