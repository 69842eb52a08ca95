//go:build trino

package trino_test

import (
	"database/sql"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reconcile/reconcile/dialects"
	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/dataset"
)

// TestCluster starts one Trino for all the tests that need it.
func TestCluster(t *testing.T) {
	c := &cluster{Trino: dialecttest.StartTrino(t)}
	var err error
	c.admin, err = sql.Open("trino", "http://admin@"+c.Addr+"/memory/default")
	must(t, err)
	defer c.admin.Close()
	eventually(t, "the node to take work", func() bool {
		_, err := c.admin.Exec("SELECT * FROM tpch.tiny.region")
		return err == nil
	})
	t.Run("steady", func(t *testing.T) {
		for name, test := range map[string]func(*testing.T){
			"conformance": c.conforms, "types": c.readsEveryType, "keys": c.findsEveryKey, "refusals": c.refuses,
			"hidden columns": c.hidesNothing, "exact values": c.readsLossyTypesExactly, "exact keys": c.findsLossyKeys,
			"ordinary values": c.provesOrdinaryValues, "unreadable": c.namesUnreadableColumns,
			"zero dates": c.readsZeroDatesAsNull, "time zones": c.filtersInTheTimeZone,
			"pairs of types": c.provesOnlyWhatIsEqual, "random tables": c.agreesWithScan,
			"catalogs": c.joinsAcrossCatalogs, "credentials": c.authenticates, "cancel": c.cancels,
			"cut": c.survivesCuts, "commands": c.servesEveryCommand,
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t)
			})
		}
	})
	t.Run("lost worker", c.survivesALostWorker)
}

type cluster struct {
	*dialecttest.Trino
	admin  *sql.DB
	tables atomic.Int64
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for ", what)
		}
	}
}

func (c *cluster) exec(t *testing.T, statement string) {
	t.Helper()
	_, err := c.admin.Exec(statement)
	if err != nil {
		t.Fatalf("%v\n%.500s", err, statement)
	}
}

func (c *cluster) count(t *testing.T, from string) (n int) {
	t.Helper()
	must(t, c.admin.QueryRow("SELECT count(*) FROM "+from).Scan(&n))
	return n
}

func (c *cluster) url(path string) string { return "trino://test@" + c.Addr + "/" + path }

func open(t *testing.T, url string) dataset.Database {
	t.Helper()
	return openConnection(t, dataset.Connection{URL: url})
}

func openConnection(t *testing.T, connection dataset.Connection) dataset.Database {
	t.Helper()
	db, err := dialects.OpenDatabase(connection)
	must(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func pairOf(source, target dataset.Dataset, key ...string) reconcile.Pair {
	return reconcile.Pair{Source: reconcile.Input{Dataset: source}, Target: reconcile.Input{Dataset: target}, Key: key}
}

func run(t *testing.T, pair reconcile.Pair) *reconcile.PairResult {
	result := reconcile.Run(t.Context(), []reconcile.Pair{pair}, reconcile.Tuning{})
	t.Cleanup(result.Close)
	return result.Pairs[0]
}

// bothWays checks that the cluster and a scan give one report, and returns it.
func bothWays(t *testing.T, pair reconcile.Pair) *reconcile.PairResult {
	t.Helper()
	joined := run(t, pair)
	pair.Strategy = reconcile.Scan
	got, want := listing(t, joined), listing(t, run(t, pair))
	if got != want || joined.Strategy != reconcile.Cluster {
		t.Errorf("by %s:\n%s\nby scan:\n%s", joined.Strategy, got, want)
	}
	return joined
}

func listing(t *testing.T, result *reconcile.PairResult) string {
	t.Helper()
	must(t, result.Err)
	var text strings.Builder
	fmt.Fprintf(&text, "%+v %v\n", result.Counts, result.ChangedColumns)
	for row, err := range result.Rows() {
		must(t, err)
		fmt.Fprintln(&text, row.Status, row.Source.Values(nil), row.Target.Values(nil), row.Changed)
	}
	// Of two equal copies of a row, the one that is left over depends on their order, and so does its spelling.
	return strings.ReplaceAll(text.String(), strings.ToUpper(anID), anID)
}

func wantCounts(t *testing.T, result *reconcile.PairResult, equal, changed, missing, extra int64) {
	t.Helper()
	must(t, result.Err)
	got := result.Counts
	if got.Equal != equal || got.Changed != changed || got.Missing != missing || got.Extra != extra {
		t.Errorf("counts = %+v, want %d equal, %d changed, %d missing, %d extra", got, equal, changed, missing, extra)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("error = %v, want one with %q", err, part)
	}
}
