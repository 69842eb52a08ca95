//go:build trino

package trino_test

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

func (c *cluster) authenticates(t *testing.T) {
	trusted := "SSLCertPath=" + url.QueryEscape(c.Certificate)
	for address, want := range map[string]string{
		"ada:" + c.Password + "@" + c.SecureAddr + "/tpch?" + trusted:  "",
		c.SecureAddr + "/tpch?accessToken=" + c.Token + "&" + trusted:  "",
		"ada:x" + c.Password + "@" + c.SecureAddr + "/tpch?" + trusted: "check the user",
		c.SecureAddr + "/tpch?accessToken=x" + c.Token + "&" + trusted: "check the user",
		"ada@" + c.SecureAddr + "/tpch?" + trusted:                     "check the user",
		"ada:" + c.Password + "@" + c.SecureAddr + "/tpch":             "SSLCertPath",
		"ada:" + c.Password + "@" + c.Addr + "/tpch":                   "never sent in the clear",
		c.Addr + "/tpch?accessToken=" + c.Token:                        "never sent in the clear",
	} {
		db := open(t, "trino://"+address)
		result := run(t, pairOf(db.Table("tiny", "region"), db.Table("sf1", "region"), "regionkey"))
		if want == "" {
			wantCounts(t, result, 5, 0, 0, 0)
		} else {
			wantError(t, result.Err, want)
		}
		shown := fmt.Sprint(result.Summary)
		if strings.Contains(shown, c.Password) || strings.Contains(shown, c.Token) {
			t.Errorf("a secret is shown: %s", shown)
		}
	}
}

// background starts a comparison, and returns a function that waits for it.
func background(
	ctx context.Context, t *testing.T, pair reconcile.Pair, meter *reconcile.Meter,
) func() *reconcile.PairResult {
	done := make(chan *reconcile.Result, 1)
	go func() { done <- reconcile.Run(ctx, []reconcile.Pair{pair}, reconcile.Tuning{Meter: meter}) }()
	return func() *reconcile.PairResult {
		result := <-done
		t.Cleanup(result.Close)
		return result.Pairs[0]
	}
}

// cancels ends a join that has sent nothing yet, and a scan whose rows are on their way.
func (c *cluster) cancels(t *testing.T) {
	db := open(t, "trino://impatient@"+c.Addr+"/tpch")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	pair, meter := pairOf(db.Table("sf100", "orders"), db.Table("sf300", "orders"), "orderkey"), &reconcile.Meter{}
	pair.Source.Where, pair.Target.Where = "comment LIKE 'none%'", "comment LIKE 'none%'"
	wait := background(ctx, t, pair, meter)
	eventually(t, "the cluster to report progress", func() bool { return meter.Read().Done > 0 })
	cancel()
	if err := wait().Err; !errors.Is(err, context.Canceled) {
		t.Errorf("error = %v", err)
	}

	full := errors.New("full")
	sel := dataset.Selection{Columns: []string{"orderkey"}}
	err := pair.Source.Dataset.Scan(t.Context(), sel, func(value.Cells) error { return full })
	if !errors.Is(err, full) {
		t.Errorf("error = %v", err)
	}
	eventually(t, "both queries to be cancelled", func() bool {
		return c.count(t, `system.runtime.queries WHERE "user" = 'impatient' AND error_code = 'USER_CANCELED'`) == 2
	})
}

func (c *cluster) survivesCuts(t *testing.T) {
	proxy := dialecttest.NewProxy(t, c.Addr)
	db := open(t, "trino://test@"+proxy.Addr()+"/tpch?stall_timeout=4s")
	half := db.Query("SELECT * FROM tiny.orders WHERE orderkey <= 30000")
	pair := pairOf(db.Table("tiny", "orders"), half, "orderkey")
	for _, fault := range []func(int64, int){proxy.CutAfter, proxy.StallAfter} {
		faults := proxy.Faults()
		fault(100_000, 1)
		wantCounts(t, run(t, pair), 7503, 0, 7497, 0)
		if proxy.Faults() == faults {
			t.Error("the connection was never broken")
		}
	}
}

func (c *cluster) survivesALostWorker(t *testing.T) {
	kill := c.StartWorker(t)
	eventually(t, "the worker to join", func() bool {
		return c.count(t, "system.runtime.nodes WHERE state = 'active'") == 2
	})

	// The join cannot end while PostgreSQL's table is locked.
	c.Postgres.For(t).Exec("CREATE TABLE slow AS SELECT generate_series(1, 24) nationkey")
	db := open(t, "trino://unlucky@"+c.Addr+"/pg")
	pair := pairOf(db.Query("SELECT nationkey FROM tpch.tiny.nation"), db.Table("public", "slow"), "nationkey")
	_, err := pair.Target.Dataset.Describe(t.Context())
	must(t, err)
	lock, err := c.Postgres.SQL.Begin()
	must(t, err)
	_, err = lock.Exec("LOCK TABLE slow")
	must(t, err)
	const joins = `system.runtime.queries WHERE "user" = 'unlucky' AND query LIKE '%UNION ALL%'`
	wait := background(t.Context(), t, pair, nil)
	eventually(t, "the worker to have a part of the join", func() bool {
		return c.count(t, "system.runtime.tasks WHERE state = 'RUNNING' AND query_id IN (SELECT query_id FROM "+joins+
			") AND node_id IN (SELECT node_id FROM system.runtime.nodes WHERE NOT coordinator)") > 0
	})
	kill()
	must(t, lock.Rollback())

	wantCounts(t, wait(), 24, 0, 1, 0)
	if c.count(t, joins+" AND state = 'FAILED'") == 0 {
		t.Error("the worker was not missed")
	}
}
