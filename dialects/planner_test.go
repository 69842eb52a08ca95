package dialects_test

import (
	"strings"
	"testing"
	"time"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile"
)

func wantPlan(t *testing.T, pair reconcile.Pair, strategy reconcile.Strategy, why string) reconcile.Explanation {
	t.Helper()
	e := explain(t, pair)
	if e.Err != nil || e.Strategy != strategy || !strings.Contains(e.Why, why) {
		t.Errorf("planned %s, since %s (%v); want %s, since %s", e.Strategy, e.Why, e.Err, strategy, why)
	}
	return e
}

func TestThePlannerAsksTheServers(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, servers, func(t *testing.T, db *dialecttest.DB) {
		const rows = 20_000
		const columns, list = "(id int PRIMARY KEY, tag int, v varchar(250))", "i, i % 100, repeat('x', 240)"
		source, target := loadNumbers(db, columns, list, rows), loadNumbers(db, columns, list, rows)
		db.Exec("CREATE INDEX a ON "+source+" (tag)", "CREATE INDEX b ON "+target+" (tag)",
			"UPDATE "+target+" SET v = 'y' WHERE id = 7", "CREATE VIEW seen AS SELECT * FROM "+source)
		pair := reconcile.Pair{Source: input(t, db.URL, source), Target: input(t, db.URL, target)}
		if e := wantPlan(t, pair, reconcile.Ranges, "hash each range"); e.Rows < rows/2 || e.Rows > 2*rows ||
			e.Bytes < 5e6 || e.Bytes > 20e6 || e.SentBytes > e.Bytes/100 {
			t.Errorf("expects %d rows, %d bytes and %d sent", e.Rows, e.Bytes, e.SentBytes)
		}

		filtered := pair
		filtered.Where = "tag = 7"
		if e := wantPlan(t, filtered, reconcile.Scan, "the filter selects about"); e.Rows < 100 || e.Rows > 400 {
			t.Errorf("expects %d rows of the filter's 200", e.Rows)
		}

		view := filtered
		view.Source = input(t, db.URL, "seen")
		if e := wantPlan(t, view, reconcile.Scan, "buckets"); e.SentBytes != e.Bytes {
			t.Errorf("expects to fetch %d of %d bytes", e.SentBytes, e.Bytes)
		}

		partitions := " PARTITION BY HASH (id) PARTITIONS 100"
		if db.Engine == dialecttest.Postgres {
			partitions = ` PARTITION BY HASH (id); DO $$ BEGIN FOR n IN 0..99 LOOP EXECUTE format(
				'CREATE TABLE p%s PARTITION OF {t} FOR VALUES WITH (MODULUS 100, REMAINDER %1$s)', n); END LOOP; END $$`
		}
		parted := pair
		parted.Target = input(t, db.URL, loadNumbers(db, "(id int PRIMARY KEY)"+partitions, "i", rows))
		if e := wantPlan(t, parted, reconcile.Scan, "100 partitions"); e.Bytes > 2e6 {
			t.Errorf("expects %d bytes of keys alone", e.Bytes)
		}

		// The account may not be told the view's plan. The recheck must not scan the view either.
		proxy := dialecttest.NewProxy(t, db.Addr())
		proxy.Limit(20e6)
		url := strings.Replace(reader(t, db, "GRANT SELECT ON seen TO {u}"), db.Addr(), proxy.Addr(), 1)
		slow := reconcile.Pair{Source: input(t, url, "seen"), Target: pair.Target, Settle: time.Nanosecond}
		if got := outcome(t, run(t, slow, reconcile.Tuning{})); got != "19999 equal, changed [7]" {
			t.Error(got)
		}
		if sent := proxy.Bytes(); sent > 600e3 {
			t.Errorf("%d bytes were sent for 5 MB of rows", sent)
		}
		wantPlan(t, slow, reconcile.Buckets, "bit/s")
	})
}

func TestAForcedStrategyFailsWhereItCannotRead(t *testing.T) {
	t.Parallel()
	db := dialecttest.New(t, dialecttest.SQLite)
	keyless := table{columns: "v text", rows: "('a')"}
	pair := reconcile.Pair{Source: input(t, db.URL, keyless.create(db)), Target: input(t, db.URL, keyless.create(db))}
	for strategy, why := range map[reconcile.Strategy]string{
		reconcile.Ranges: "there is no key", reconcile.Buckets: "sqlite cannot hash", reconcile.Cluster: "cluster",
	} {
		pair.Strategy = strategy
		if result := run(t, pair, reconcile.Tuning{}); !refused(result) || !strings.Contains(result.Error, why) {
			t.Errorf("by %s: %s %s", strategy, result.Status, result.Error)
		}
	}
}

func TestBucketsFindARunOfIntegersAtAnEnd(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, servers, func(t *testing.T, db *dialecttest.DB) {
		source := loadNumbers(db, "(id int PRIMARY KEY)", "i", 1000)
		target := loadNumbers(db, "(id int UNIQUE)", "i", 1000)
		db.Exec("DELETE FROM "+source+" WHERE id >= 30", "DELETE FROM "+target+" WHERE id >= 20")
		pair := reconcile.Pair{
			Source: input(t, db.URL, source), Target: input(t, db.URL, target), Strategy: reconcile.Buckets,
		}
		found := run(t, pair, reconcile.Tuning{}).Patterns
		if len(found) != 1 || found[0].Rows != 10 || !strings.Contains(found[0].Detail, "perhaps at an end") {
			t.Errorf("got %+v", found)
		}
	})
}
