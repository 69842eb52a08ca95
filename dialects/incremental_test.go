package dialects_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reconcile/reconcile/dialects"
	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/compose"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/state"
)

// nightly runs a pair of tables named t again and again. Only the saved state passes from one run to the next.
type nightly struct {
	t              *testing.T
	source, target *dialecttest.DB
	// pair has the settings, and tuning those of the next run.
	pair   reconcile.Pair
	tuning reconcile.Tuning
	saved  []byte
	// connection has the settings of both connections.
	connection reconcile.Connection
	// computed has the expressions of both sides' computed columns, by name.
	computed map[string]string
}

func newNightly(t *testing.T, source, target *dialecttest.DB, column string) *nightly {
	pair := reconcile.Pair{Incremental: &reconcile.Incremental{Column: column}}
	return &nightly{t: t, source: source, target: target, pair: pair}
}

// newQuietNightly goes by row versions on a server of its own. On a shared one, another test's open transaction would
// make all the rows count as changed, and a run with many is full.
func newQuietNightly(t *testing.T) *nightly {
	server := dialecttest.Start(t, dialecttest.Postgres)
	return newNightly(t, server.New(t), server.New(t), "")
}

func (n *nightly) onBoth(statements ...string) {
	n.source.Exec(statements...)
	n.target.Exec(statements...)
}

// runPair opens the tables afresh, as a job's run does.
func (n *nightly) runPair(pair reconcile.Pair) *reconcile.PairResult {
	for url, in := range map[string]*reconcile.Input{n.source.URL: &pair.Source, n.target.URL: &pair.Target} {
		n.connection.URL = url
		database, err := dialects.OpenDatabase(n.connection)
		if err != nil {
			n.t.Fatal(err)
		}
		defer database.Close()
		in.Dataset = database.Table("", "t")
		if n.computed != nil {
			in.Dataset = in.Dataset.(dataset.Computer).Compute(n.computed)
		}
	}
	return run(n.t, pair, n.tuning)
}

func (n *nightly) run() *reconcile.PairResult {
	n.t.Helper()
	store, err := state.Parse(n.saved)
	if err != nil {
		n.t.Fatal(err)
	}
	store.Save = func(document []byte) error {
		n.saved = document
		return nil
	}
	pair := n.pair
	pair.State = store.Slots("", []string{"t"}, 1)[0]
	result := n.runPair(pair)
	if err := store.Flush(); err != nil {
		n.t.Fatal(err)
	}
	return result
}

// wantDrift runs the pair, and checks its scope and the rows that differ.
func (n *nightly) wantDrift(scope reconcile.Scope, want string) *reconcile.PairResult {
	n.t.Helper()
	result := n.run()
	_, got, _ := strings.Cut(outcome(n.t, result), " equal, ")
	if result.Err != nil || result.Scope != scope || got != want {
		n.t.Fatalf("got %s (%s): %s\nwant %s: %s", result.Scope, result.WhyFull, outcome(n.t, result), scope, want)
	}
	return result
}

func (n *nightly) wantFull(why string) {
	n.t.Helper()
	result := n.run()
	if result.Err != nil || result.Scope != reconcile.ScopeFull || !strings.Contains(result.WhyFull, why) {
		n.t.Fatalf("got %s (%s) %s, want a full run as %s", result.Scope, result.WhyFull, result.Error, why)
	}
}

// timedRows makes t on both sides, with a row for each of the first 20 days of a month and an index on that time.
func (n *nightly) timedRows() {
	var rows []string
	for id := 1; id <= 20; id++ {
		rows = append(rows, fmt.Sprintf("(%d, 'v', '2024-05-%02[1]d 12:00:00')", id))
	}
	for _, db := range []*dialecttest.DB{n.source, n.target} {
		timestamp := "datetime"
		if db.Engine == dialecttest.Postgres {
			timestamp = "timestamp"
		}
		db.Exec("CREATE TABLE t (id int not null primary key, v varchar(9), at "+timestamp+")",
			"CREATE INDEX by_time ON t (at)", "INSERT INTO t VALUES "+strings.Join(rows, ","))
	}
}

func TestIncrementalByTime(t *testing.T) {
	eachPairing(t, usualPairings[:6], func(t *testing.T, source, target *dialecttest.DB) {
		n := newNightly(t, source, target, "at")
		n.timedRows()
		n.onBoth("INSERT INTO t VALUES (21, 'v', '2099-01-01 00:00:00')")
		source.Exec("UPDATE t SET v = 'old drift' WHERE id = 1")
		first := n.wantDrift(reconcile.ScopeFull, "changed [1]")

		source.Exec("UPDATE t SET v = 'new', at = '2024-05-21 00:00:00' WHERE id = 2",
			"INSERT INTO t VALUES (22, 'late', '2024-05-20 11:30:00'), (23, 'no time', NULL)",
			"UPDATE t SET v = 'silent' WHERE id = 3")
		target.Exec("INSERT INTO t VALUES (24, 'v', '2024-05-21 00:00:00')")
		second := n.wantDrift(reconcile.ScopeIncremental, "changed [1 2], missing [22 23], extra [24]")
		if second.Counts.Equal != 2 || second.ChangeColumn != "at" || !second.LastFull.Equal(first.LastFull) {
			t.Errorf("got %+v after %+v", second.Summary, first.Coverage)
		}

		// The share of deletes is of the whole target.
		n.pair.Write = mirror(t)
		n.pair.Write.MaxDeletes = nil
		n.pair.Revision = "writes"
		n.wantFull("have changed")
		target.Exec("INSERT INTO t VALUES (25, 'v', '2024-05-22 00:00:00')")
		source.Exec("INSERT INTO t VALUES (26, 'v', '2024-05-22 00:00:00')")
		wantWritten(t, n.run(), "repaired: 1 inserted, 1 deleted")
		n.wantDrift(reconcile.ScopeIncremental, "")
		n.pair.Incremental.FullEvery = time.Nanosecond
		n.wantFull("full_every")
	})
}

func TestARowWithAZeroDateIsPastAnyMark(t *testing.T) {
	t.Parallel()
	engines := []dialecttest.Engine{dialecttest.MariaDB, dialecttest.MySQL}
	dialecttest.Each(t, engines, func(t *testing.T, source *dialecttest.DB) {
		n := newNightly(t, source, dialecttest.New(t, source.Engine), "at")
		for _, kind := range []string{"datetime", "datetime NOT NULL", "timestamp NULL", "date"} {
			for _, asNull := range []bool{false, true} {
				n.connection.ZeroDatesNull, n.saved = asNull, nil
				n.onBoth("DROP TABLE IF EXISTS t", "CREATE TABLE t (id int primary key, at "+kind+", KEY (at))",
					"INSERT INTO t VALUES (1, '2024-05-01')")
				n.wantDrift(reconcile.ScopeFull, "")
				source.Exec("INSERT IGNORE INTO t VALUES (2, '0000-00-00')")
				n.wantDrift(reconcile.ScopeIncremental, "missing [2]")
			}
		}
	})
}

func TestTheMarkOfATimeIsRightInAnyZone(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, source *dialecttest.DB) {
		n := newNightly(t, source, dialecttest.New(t, source.Engine), "at")
		n.pair.Incremental.Overlap.Span = new(time.Minute)
		kinds := map[dialecttest.Engine][]string{dialecttest.Postgres: {"timestamp", "timestamptz"}}[source.Engine]
		if kinds == nil {
			kinds = []string{"datetime", "timestamp NULL"}
		}
		for _, zone := range []string{"UTC", "America/Los_Angeles", "Asia/Tokyo"} {
			for _, kind := range kinds {
				n.connection.Zone, _ = time.LoadLocation(zone)
				n.saved = nil
				n.onBoth("DROP TABLE IF EXISTS t", "CREATE TABLE t (id int not null primary key, at "+kind+")",
					"INSERT INTO t VALUES (1, '2024-05-01 11:50:00'), (2, '2024-05-01 12:00:00')")
				n.wantDrift(reconcile.ScopeFull, "")
				source.Exec("INSERT INTO t VALUES (3, '2024-05-01 11:59:30')")
				if result := n.wantDrift(reconcile.ScopeIncremental, "missing [3]"); result.Counts.Equal != 1 {
					t.Errorf("%s in %s: %+v", kind, zone, result.Counts)
				}
			}
		}
	})
}

func TestAMarkIsOfTheRowsWithinTheFilterAndOfOneTable(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, source *dialecttest.DB) {
		n := newNightly(t, source, dialecttest.New(t, source.Engine), "at")
		n.pair.Where = "v = 'mine'"
		n.timedRows()
		n.onBoth("UPDATE t SET v = 'mine' WHERE id < 5")
		n.wantDrift(reconcile.ScopeFull, "")
		source.Exec("INSERT INTO t VALUES (21, 'mine', '2024-05-05 00:00:00')")
		n.wantDrift(reconcile.ScopeIncremental, "missing [21]")
		if source.Engine == dialecttest.SQLite {
			return // It does not tell one table from its successor.
		}
		time.Sleep(time.Second) // MySQL tells them apart by the second in which they were made.
		n.onBoth("DROP TABLE t")
		n.timedRows()
		n.wantFull("have changed")
	})
}

func TestAReadingThatCanNeverEndInTimeFails(t *testing.T) {
	t.Parallel()
	n := &nightly{t: t, source: dialecttest.New(t, dialecttest.SQLite), target: dialecttest.New(t, dialecttest.SQLite)}
	n.timedRows()
	n.pair.Rules = []reconcile.Rule{{Column: "id", Mask: true}}
	n.tuning = reconcile.Tuning{MaxRowsPerSecond: 2, MaxRuntime: 2 * time.Second}
	synctest.Test(t, func(t *testing.T) {
		n.t = t
		wantWritten(t, n.run(), "error: which must be raised")
	})
}

func TestIncrementalByNumber(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, source *dialecttest.DB) {
		n := newNightly(t, source, dialecttest.New(t, source.Engine), "id")
		n.pair.Incremental.Overlap.Number = new(int64(5))
		n.pair.Source.Where, n.pair.Target.Where = "v <> 'gone'", "v <> 'gone'"
		n.timedRows()
		n.onBoth("DELETE FROM t WHERE id = 17", "INSERT INTO t (id, v) VALUES (999999999, 'v')")
		n.wantDrift(reconcile.ScopeFull, "")
		source.Exec("INSERT INTO t (id, v) VALUES (17, 'late'), (21, 'v')", "UPDATE t SET v = 'gone' WHERE id = 19")
		n.wantDrift(reconcile.ScopeIncremental, "missing [17 21], extra [19]")
		n.onBoth("DELETE FROM t WHERE id > 3")
		n.wantFull("has fallen below the mark")

		n.pair.Incremental.Overlap = reconcile.Overlap{Span: new(time.Hour)}
		wantWritten(t, n.run(), "error: its overlap must be one too")
	})
}

func TestIncrementalStoresNoMaskedValue(t *testing.T) {
	t.Parallel()
	n := newNightly(t, dialecttest.New(t, dialecttest.SQLite), dialecttest.New(t, dialecttest.SQLite), "at")
	n.timedRows()
	n.pair.Rules = []reconcile.Rule{{Column: "id", Mask: true}}
	n.source.Exec("DELETE FROM t WHERE id = 1")
	n.wantFull("no earlier run")
	n.wantFull("are masked")
	if strings.Contains(string(n.saved), `"keys"`) {
		t.Errorf("the state has keys: %s", n.saved)
	}
	n.pair.Rules[0].Column = "a*"
	n.wantFull("which is masked")
	if n.saved != nil {
		t.Errorf("the state is %s", n.saved)
	}
}

func TestOneSideByVersionsAndTheOtherByColumn(t *testing.T) {
	t.Parallel()
	n := newNightly(t, dialecttest.New(t, dialecttest.MariaDB), dialecttest.New(t, dialecttest.Postgres), "at")
	n.timedRows()
	n.target.Exec("DROP INDEX by_time")
	n.wantDrift(reconcile.ScopeFull, "")
	n.target.Exec("UPDATE t SET v = 'silent' WHERE id = 1; DELETE FROM t WHERE id = 2")
	n.wantDrift(reconcile.ScopeIncremental, "changed [1], missing [2]")
	n.pair.Incremental.Column = ""
	n.wantFull("only PostgreSQL")
}

func TestVersionsInShortStatements(t *testing.T) {
	t.Parallel()
	n := newQuietNightly(t)
	n.connection.MaxLoad = 1000 // Any limit has the table read in short statements.
	n.onBoth("CREATE TABLE t (v int, id int primary key) WITH (fillfactor = 10)",
		"INSERT INTO t SELECT 0, generate_series(1, 100000)", "ANALYZE t")
	n.wantDrift(reconcile.ScopeFull, "")
	n.source.Exec("UPDATE t SET v = id WHERE id IN (2, 100000)")
	n.wantDrift(reconcile.ScopeIncremental, "changed [2 100000]")
	n.wantKeySets(true)
	n.onBoth("DELETE FROM t WHERE id IN (2, 100000)") // The run after a delete has no stored keys.
	n.wantDrift(reconcile.ScopeIncremental, "")
	n.source.Exec("UPDATE t SET v = id WHERE id IN (1, 15000, 30000)")
	n.wantDrift(reconcile.ScopeIncremental, "changed [1 15000 30000]")
}

// wantKeySets checks whether the next run can do with a count of the rows.
func (n *nightly) wantKeySets(want bool) {
	n.t.Helper()
	if got := strings.Contains(string(n.saved), `"key_sets"`); got != want {
		n.t.Fatalf("key sets are stored: got %t, want %t in %s", got, want, n.saved)
	}
}

func TestACountByVersionsHidesNoDelete(t *testing.T) {
	t.Parallel()
	n := newNightly(t, dialecttest.New(t, dialecttest.Postgres), dialecttest.New(t, dialecttest.Postgres), "")
	n.onBoth(`CREATE TABLE t (k bigint primary key, next int);
		INSERT INTO t SELECT i, 0 FROM generate_series(-5, 50) i WHERE i % 10 <> 0;
		INSERT INTO t VALUES (-9223372036854775808, 0), (9223372036854775807, 0)`)
	n.target.Exec("DELETE FROM t WHERE k = 1")
	afresh := func(want string) {
		t.Helper()
		n.pair.Incremental.Full = true
		n.wantDrift(reconcile.ScopeFull, want)
		n.pair.Incremental.Full = false
		n.wantKeySets(true)
	}
	afresh("missing [1]")

	n.onBoth("UPDATE t SET next = 1 WHERE k IN (2, 3); INSERT INTO t VALUES (10, 0), (51, 0)")
	n.target.Exec("UPDATE t SET next = 2 WHERE k = 3; INSERT INTO t VALUES (60, 0)")
	counted := n.wantDrift(reconcile.ScopeIncremental, "changed [3], missing [1], extra [60]")
	if full := n.runPair(reconcile.Pair{}); counted.Counts != full.Counts {
		t.Errorf("got %+v, want %+v", counted.Counts, full.Counts)
	}
	n.wantKeySets(true)

	// Each side has as many rows as before, and their keys have the same sum.
	n.onBoth("INSERT INTO t VALUES (20, 0), (30, 0)")
	n.source.Exec("DELETE FROM t WHERE k IN (21, 29)")
	n.target.Exec("DELETE FROM t WHERE k IN (22, 28)")
	n.wantDrift(reconcile.ScopeIncremental, "changed [3], missing [1 22 28], extra [21 29 60]")
	n.wantKeySets(false)

	afresh("changed [3], missing [1 22 28], extra [21 29 60]")
	n.source.Exec("UPDATE t SET k = 40 WHERE k = 41")
	n.wantDrift(reconcile.ScopeIncremental, "changed [3], missing [1 22 28 40], extra [21 29 41 60]")
}

func TestKeysThatAreMaskedOrFarApartAreNotStored(t *testing.T) {
	t.Parallel()
	n := newQuietNightly(t)
	n.onBoth("CREATE TABLE t (id int primary key); INSERT INTO t VALUES (1)")
	n.pair.Rules = []reconcile.Rule{{Column: "id", Mask: true}}
	n.wantDrift(reconcile.ScopeFull, "")
	n.wantKeySets(false)

	n.onBoth("INSERT INTO t SELECT generate_series(4, 60000, 2)")
	n.pair.Rules = nil
	n.wantDrift(reconcile.ScopeFull, "")
	n.wantKeySets(false)
	n.source.Exec("DELETE FROM t WHERE id = 4")
	n.wantDrift(reconcile.ScopeIncremental, "extra [4]")
}

func TestACountByVersionsGoesThroughPartitionsInPieces(t *testing.T) {
	t.Parallel()
	n := newQuietNightly(t)
	n.connection.MaxLoad = 1000 // Any limit has the table read in short statements.
	n.onBoth("CREATE TABLE t (id int primary key, v int) PARTITION BY HASH (id)")
	for i := range 6 {
		n.onBoth(fmt.Sprintf("CREATE TABLE t%d PARTITION OF t FOR VALUES WITH (MODULUS 6, REMAINDER %[1]d) "+
			"WITH (fillfactor = 10)", i))
	}
	n.onBoth("INSERT INTO t SELECT generate_series(1, 100000), 0", "ANALYZE t")
	n.wantDrift(reconcile.ScopeFull, "")
	n.source.Exec("UPDATE t SET v = id WHERE id IN (1, 2, 3, 4, 5, 100000)")
	n.wantDrift(reconcile.ScopeIncremental, "changed [1 2 3 4 5 100000]")
	n.wantKeySets(true)

	// An expression may name the table, and so cannot be evaluated on its partitions.
	n.computed = map[string]string{"v": "t.v / 10"}
	n.wantDrift(reconcile.ScopeFull, "changed [100000]")
	n.target.Exec("UPDATE t SET v = id WHERE id IN (6, 70)")
	n.wantDrift(reconcile.ScopeIncremental, "changed [70 100000]")
}

func TestVersionsAreNotTrustedOnceTheFiltersZoneHasChanged(t *testing.T) {
	t.Parallel()
	n := newNightly(t, dialecttest.New(t, dialecttest.Postgres), dialecttest.New(t, dialecttest.Postgres), "")
	n.onBoth("CREATE TABLE t (id int primary key, at timestamptz); INSERT INTO t VALUES (1, '2024-05-01 20:00Z')")
	n.pair.Where = "at >= '2024-05-02'"
	n.wantDrift(reconcile.ScopeFull, "")
	n.wantDrift(reconcile.ScopeIncremental, "")
	for _, db := range []*dialecttest.DB{n.source, n.target} {
		db.Exec("ALTER DATABASE " + db.Name + " SET timezone = 'Asia/Tokyo'")
	}
	n.wantFull("time zone")
}

func TestVersionsAreNotTrustedWhereRowsChangeWithoutThem(t *testing.T) {
	t.Parallel()
	source, target := dialecttest.New(t, dialecttest.Postgres), dialecttest.New(t, dialecttest.Postgres)
	for _, c := range []struct{ create, where, why string }{
		{"CREATE TABLE t (id int primary key, at date)", "at > current_date - 3", "its filter"},
		{"CREATE TABLE t (id int primary key, at date)", "at > 'yesterday'", "its filter"},
		{"CREATE TABLE t (id int primary key)", "id IN (SELECT 1)", "its filter"},
		{"CREATE TABLE t (id int primary key, now date)", "now < now()", "its filter"},
		{"CREATE TABLE t (id int primary key, v text)", "lower(v) IN ('a', 'select') AND t.id % 2 = 0", ""},
		{"CREATE TABLE t (id int)", "", "no index keeps its key unique"},
		{"CREATE TABLE t (id int primary key); ALTER TABLE t ENABLE ROW LEVEL SECURITY", "", "row security"},
		{"CREATE TYPE p AS (x int); CREATE TABLE t (id int primary key, v p[])", "", "composite"},
		{"CREATE TABLE t (id int primary key); CREATE TABLE child () INHERITS (t)", "", "inherit from it"},
		{"CREATE VIEW t AS SELECT 1 id", "", "row versions"},
	} {
		n := newNightly(t, source, target, "")
		n.onBoth("DROP SCHEMA public CASCADE; CREATE SCHEMA public", c.create)
		n.pair.Key, n.pair.Where = []string{"id"}, c.where
		n.run()
		if c.why == "" {
			n.wantDrift(reconcile.ScopeIncremental, "")
		} else {
			n.wantFull(c.why)
		}
	}
}

func TestVersionsCountAKeyOfTwoShardsAsAFullRunDoes(t *testing.T) {
	t.Parallel()
	db := dialecttest.New(t, dialecttest.Postgres)
	db.Exec(`CREATE TABLE a (id int primary key); CREATE TABLE b (LIKE a INCLUDING ALL);
		CREATE TABLE t (LIKE a INCLUDING ALL); INSERT INTO a VALUES (1); INSERT INTO b VALUES (1), (2);
		INSERT INTO t VALUES (1), (2)`)
	store, _ := state.Parse(nil)
	for _, scope := range []reconcile.Scope{reconcile.ScopeFull, reconcile.ScopeIncremental} {
		pair := reconcile.Pair{
			Target: input(t, db.URL, "t"), Incremental: &reconcile.Incremental{},
			State: store.Slots("", []string{"t"}, 1)[0],
		}
		pair.Source.Dataset = compose.Union("shards", []compose.Shard{
			{Name: "a", Dataset: input(t, db.URL, "a").Dataset}, {Name: "b", Dataset: input(t, db.URL, "b").Dataset},
		}, compose.Target{Dataset: pair.Target.Dataset})
		want := reconcile.Counts{Source: 3, Target: 2, Equal: 2, Missing: 1, DuplicateKeys: 1}
		if result := run(t, pair, reconcile.Tuning{}); result.Scope != scope || result.Counts != want {
			t.Errorf("%s (%s%s): %+v", result.Scope, result.WhyFull, result.Error, result.Counts)
		}
	}
}

func TestARenamedLabelIsSeenWithinAnyType(t *testing.T) {
	t.Parallel()
	source, target := dialecttest.New(t, dialecttest.Postgres), dialecttest.New(t, dialecttest.Postgres)
	for columnType, literal := range map[string]string{"e": "a", "d": "a", "d[]": "{a}", "r": "[a,a]"} {
		n := newNightly(t, source, target, "")
		n.onBoth("DROP SCHEMA public CASCADE; CREATE SCHEMA public",
			"CREATE TYPE e AS ENUM ('a'); CREATE DOMAIN d AS e; CREATE TYPE r AS RANGE (subtype = e)",
			"CREATE TABLE t (id int primary key, v "+columnType+"); INSERT INTO t VALUES (1, '"+literal+"')")
		n.run()
		n.wantDrift(reconcile.ScopeIncremental, "")
		target.Exec("ALTER TYPE e RENAME VALUE 'a' TO 'b'")
		n.wantDrift(reconcile.ScopeFull, "changed [1]")
	}
}

func TestKeysOnlyAppendsWholeRows(t *testing.T) {
	eachPairing(t, usualPairings[:5], func(t *testing.T, source, target *dialecttest.DB) {
		n := &nightly{t: t, source: source, target: target, pair: reconcile.Pair{KeysOnly: true}}
		n.timedRows()
		target.Exec("UPDATE t SET v = 'other' WHERE id = 1", "UPDATE t SET id = 30 WHERE id = 2")
		n.wantDrift(reconcile.ScopeKeys, "missing [2], extra [30]")
		n.pair.Write = mirror(t)
		n.pair.Write.Update = false
		wantWritten(t, n.run(), "repaired: 1 inserted, 1 deleted")
		wantWritten(t, n.run(), "keys_match")
		n.pair = reconcile.Pair{}
		n.wantDrift(reconcile.ScopeFull, "changed [1]")
	})
}

func TestKeysOnlyTellsRangesOfOneSizeApart(t *testing.T) {
	eachPairing(t, usualPairings[:6], func(t *testing.T, source, target *dialecttest.DB) {
		n := &nightly{t: t, source: source, target: target, pair: reconcile.Pair{KeysOnly: true, ChunkRows: 10}}
		n.timedRows()
		n.onBoth("INSERT INTO t SELECT a.id * 20 + b.id, 'v', NULL FROM t a, t b", "DELETE FROM t WHERE id = 300")
		source.Exec("DELETE FROM t WHERE id = 102")
		target.Exec("DELETE FROM t WHERE id IN (103, 200)")
		if result := n.wantDrift(reconcile.ScopeKeys, "missing [103 200], extra [102]"); result.Counts.Equal != 416 {
			t.Errorf("got %+v", result.Counts)
		}
	})
}

// The sides have the ends of the type's range, a stretch with few gaps that takes several statements, and gaps at the
// first and the last key of a range.
func TestKeysOnlyFindsEachGapAmongDenseKeys(t *testing.T) {
	eachPairing(t, usualPairings[:6], func(t *testing.T, source, target *dialecttest.DB) {
		n := &nightly{t: t, source: source, target: target, pair: reconcile.Pair{KeysOnly: true, ChunkRows: 10}}
		n.timedRows()
		n.onBoth("INSERT INTO t SELECT a.id * 20 + b.id, 'v', NULL FROM t a, t b",
			"INSERT INTO t SELECT a.id * 420 + b.id, 'v', NULL FROM t a, t b WHERE a.id < 15",
			"INSERT INTO t (id) VALUES (2147483646), (2147483647)")
		source.Exec("DELETE FROM t WHERE id IN (3000, 5005)", "INSERT INTO t (id) VALUES (-2147483648)")
		target.Exec("DELETE FROM t WHERE id IN (1000, 2001, 3001, 4009, 6300)")
		result := n.wantDrift(reconcile.ScopeKeys, "missing [-2147483648 1000 2001 3001 4009 6300], extra [3000 5005]")
		if result.Counts.Equal != 6295 {
			t.Errorf("got %+v", result.Counts)
		}
	})
}

func TestAPassTakesSeveralRuns(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, source *dialecttest.DB) {
		n := &nightly{t: t, source: source, target: dialecttest.New(t, source.Engine)}
		n.timedRows()
		n.onBoth("INSERT INTO t SELECT a.id * 20 + b.id, 'v', NULL FROM t a, t b")
		n.target.Exec("DELETE FROM t WHERE id IN (3, 410)", "INSERT INTO t (id) VALUES (0), (500)")
		n.pair.Write = mirror(t)
		n.pair.Write.MaxDeletes = &reconcile.DeleteLimit{Rows: 1}
		n.tuning = reconcile.Tuning{MaxRowsPerSecond: 200, MaxRuntime: 600 * time.Millisecond, Workers: 2}
		// On a busy machine a run may end before it has read a row, and so begin no pass.
		var first *reconcile.PairResult
		eventually(t, "a run leaves a checkpoint", func() bool {
			first = n.run()
			return strings.Contains(string(n.saved), `"checkpoint"`) || !first.Unfinished
		})
		last, runs := first, 1
		for ; last.Unfinished && runs < 100; runs++ {
			if last.Status == reconcile.StatusEqual || last.Status == reconcile.StatusRepaired ||
				last.Writes.Deleted > 0 {
				t.Fatalf("an unfinished pass: %+v", last.Summary)
			}
			last = n.run()
		}
		wantWritten(t, last, "error: 2 of the target's")
		if runs < 2 || !last.PassBegan.Equal(first.PassBegan) || last.Counts.Source != 420 ||
			strings.Contains(string(n.saved), `"checkpoint"`) {
			t.Errorf("after %d runs: %+v, with %s", runs, last.Summary, n.saved)
		}
	})
}

func TestATargetThatLosesWhatTheLastRunWroteIsComparedInFull(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, source *dialecttest.DB) {
		for _, kept := range []int{0, 10} {
			n := newNightly(t, dialecttest.New(t, source.Engine), dialecttest.New(t, source.Engine), "at")
			n.timedRows()
			n.pair.Write = mirror(t)
			for range 2 {
				n.target.Exec(fmt.Sprint("DELETE FROM t WHERE id > ", kept))
				wantWritten(t, n.run(), fmt.Sprintf("repaired: %d inserted", 20-kept))
			}
			n.wantDrift(reconcile.ScopeIncremental, "")
		}
	})
}

// stopPartway runs a pair of at least 400 rows until its checkpoint has some that are equal.
func (n *nightly) stopPartway() (stopped *reconcile.PairResult) {
	n.t.Helper()
	n.pair.ChunkRows = 10
	n.tuning = reconcile.Tuning{MaxRowsPerSecond: 100, MaxRuntime: 600 * time.Millisecond, Workers: 2}
	for !strings.Contains(string(n.saved), `"next"`) {
		stopped = n.run()
		if !stopped.Unfinished {
			n.t.Fatalf("the pass did not stop: %+v", stopped.Summary)
		}
	}
	n.tuning = reconcile.Tuning{}
	return stopped
}

func TestATableThatIsEmptiedVoidsACheckpoint(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, source *dialecttest.DB) {
		n := &nightly{t: t, source: source, target: dialecttest.New(t, source.Engine)}
		n.timedRows()
		n.onBoth("INSERT INTO t SELECT a.id * 20 + b.id, 'v', NULL FROM t a, t b")
		n.pair.Write = mirror(t)
		n.stopPartway()
		n.target.Exec("DELETE FROM t WHERE id > 1")
		wantWritten(t, n.run(), "repaired: 419 inserted")
	})
}

func TestAnAccountWithColumnGrantsRunsInFull(t *testing.T) {
	t.Parallel()
	server := dialecttest.Start(t, dialecttest.Postgres)
	n := newNightly(t, server.New(t), server.New(t), "")
	n.timedRows()
	n.source.Exec("CREATE ROLE auditor LOGIN; GRANT SELECT (id, v, at) ON t TO auditor")
	n.source.URL = strings.Replace(n.source.URL, "//postgres@", "//auditor@", 1)
	n.wantFull("only some of its columns")
}

func TestAFilterThatMovesIsNamedBesideAColumn(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, source *dialecttest.DB) {
		target := dialecttest.New(t, source.Engine)
		newNightly(t, source, target, "").timedRows()
		for filter, warned := range map[string]bool{
			"id IN (SELECT id FROM t)": true, "at < CURRENT_TIMESTAMP": false, "id > 3": false,
		} {
			n := newNightly(t, source, target, "at")
			n.pair.Where = filter
			n.wantDrift(reconcile.ScopeFull, "")
			warnings := strings.Join(n.wantDrift(reconcile.ScopeIncremental, "").Warnings, "\n")
			if strings.Contains(warnings, "only a full run sees") != warned {
				t.Errorf("%s: got the warnings %q", filter, warnings)
			}
		}
	})
}

func TestAPartitionThatIsTruncatedVoidsACheckpoint(t *testing.T) {
	t.Parallel()
	n := &nightly{t: t}
	n.source, n.target = dialecttest.New(t, dialecttest.Postgres), dialecttest.New(t, dialecttest.Postgres)
	n.onBoth(`CREATE TABLE t (id int primary key, v int) PARTITION BY RANGE (id);
		CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (3);
		CREATE TABLE high PARTITION OF t FOR VALUES FROM (3) TO (5000);
		INSERT INTO t SELECT generate_series(1, 2000), 0`)
	stopped := n.stopPartway()
	saved := n.saved

	n.onBoth("CREATE TABLE next PARTITION OF t FOR VALUES FROM (5000) TO (6000)")
	if resumed := n.wantDrift(reconcile.ScopeFull, ""); !resumed.PassBegan.Equal(stopped.PassBegan) {
		t.Errorf("a new partition made the pass begin again: %+v", resumed.Coverage)
	}
	n.saved = saved
	n.target.Exec("TRUNCATE low")
	n.wantDrift(reconcile.ScopeFull, "missing [1 2]")

	n.pair.Incremental = &reconcile.Incremental{Column: "id"}
	n.wantDrift(reconcile.ScopeFull, "missing [1 2]")
	n.wantDrift(reconcile.ScopeIncremental, "missing [1 2]")
	n.source.Exec("TRUNCATE low")
	n.wantFull("a partition has been truncated")
}
