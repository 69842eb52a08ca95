package dialects_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

func TestAServerThatIsTooOldIsNamed(t *testing.T) {
	t.Parallel()
	for version, want := range map[string]string{
		"5.6.51-log":      "the server is MySQL 5.6.51-log, and the oldest supported version is MySQL 5.7",
		"10.1.48-MariaDB": "the server is MariaDB 10.1.48-MariaDB, and the oldest supported version is MariaDB 10.2",
	} {
		// MariaDB reports any version that it is given.
		url := dialecttest.Start(t, dialecttest.MariaDB, "--version="+version).New(t).URL
		pair := reconcile.Pair{Source: input(t, url, "s"), Target: input(t, url, "t")}
		wantWritten(t, run(t, pair, reconcile.Tuning{}), "error: "+want)
	}
}

// Where explicit_defaults_for_timestamp is off, as in MySQL 5.7, a bare TIMESTAMP NOT NULL is set by every update.
func TestACreatedTimestampKeepsItsValue(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, my, func(t *testing.T, db *dialecttest.DB) {
		from := table{
			columns: id + "v int, at timestamp(3) not null default '2001-01-01'",
			rows:    "(1,1,'2024-01-15 10:00:00.5')",
		}.create(db)
		wantWritten(t, run(t, pairOf(t, db, from, db, "copy", mirror(t)), reconcile.Tuning{}), "repaired: 1 inserted")
		db.Exec("UPDATE copy SET v = 2")
		wantContents(t, db, "copy", "1|2|2024-01-15 10:00:00.500")
	})
}

// MySQL 5.7 is sent the SQL of a row once for each range, and by default takes 4 MB in a statement.
func TestManyRangesOfAWideTable(t *testing.T) {
	t.Parallel()
	db := dialecttest.New(t, dialecttest.MySQL)
	wide := table{columns: "id int primary key", after: "INSERT INTO {t} (id) VALUES " + ids(1, 600)}
	for i := range 200 {
		wide.columns += fmt.Sprintf(", %s%d int", strings.Repeat("c", 60), i)
	}
	pair := pairOf(t, db, wide.create(db), db, wide.create(db), nil)
	pair.Strategy, pair.ChunkRows = reconcile.Ranges, 1
	if got := outcome(t, run(t, pair, reconcile.Tuning{})); got != "600 equal" {
		t.Error(got)
	}
}

func TestABinaryLogOfStatements(t *testing.T) {
	t.Parallel()
	for _, engine := range my {
		t.Run(string(engine), func(t *testing.T) {
			t.Parallel()
			db := dialecttest.Start(t, engine, "--log-bin=binlog", "--server-id=1", "--binlog-format=STATEMENT").New(t)
			t.Run("a replica gets the same rows", func(t *testing.T) { testReplayedWrites(t, db.For(t)) })
			t.Run("a new child is seen", func(t *testing.T) { testNewChild(t, db.For(t)) })
		})
	}
}

func testReplayedWrites(t *testing.T, db *dialecttest.DB) {
	// This account may not change the log's format.
	url := reader(t, db, "GRANT ALL ON "+db.Name+".* TO {u}; GRANT PROCESS ON *.* TO {u}")
	repair := func(from, to, want string) *reconcile.PairResult {
		pair := reconcile.Pair{Source: input(t, url, from), Target: input(t, url, to), Write: mirror(t)}
		result := run(t, pair, reconcile.Tuning{})
		wantWritten(t, result, want)
		return result
	}
	from, to := everyType(db, 0, 0, 19).create(db), everyType(db, 1, 10, 29).create(db)
	const all = "repaired: 10 inserted, 10 updated, 10 deleted"
	undo(t, db, repair(from, to, all))
	repair(from, to, all)
	// So many rows go by a prepared statement, whose parameters the server spells out in the log.
	many := table{
		columns: id + "f double, g float, d decimal(30,20), s text",
		after: "INSERT INTO {t} (id) VALUES " + ids(1, 600) +
			`; UPDATE {t} SET f = 1e-9 / id, g = 1e0 / id, d = 1.0 / id, s = concat('😀\\''', id)`,
	}.create(db)
	repair(many, "copy", "repaired: 600 inserted")
	db.Exec("CREATE TABLE done (id int)")

	replica := follow(t, db, db.Addr())
	eventually(t, "the replica catches up", func() bool {
		return replica.SQL.Get(new(int), "SELECT count(*) FROM done") == nil
	})
	wantContents(t, replica, to, contents(db, from))
	wantContents(t, replica, "copy", contents(db, many))
}

// testNewChild adds a child after the transaction's first read, so that a snapshot would hide it.
func testNewChild(t *testing.T, db *dialecttest.DB) {
	db.Exec(family, "CREATE TABLE s LIKE parent; INSERT INTO s VALUES (1,1,1)",
		"INSERT INTO parent VALUES (1,1,1),(2,2,2),(3,3,3)")
	var once sync.Once
	pair := watch(pairOf(t, db, "s", db, "parent", mirror(t)), watched{begun: func(tx dataset.Transaction) (err error) {
		once.Do(func() {
			sel := dataset.Selection{Columns: []string{"id"}}
			err = tx.Reader(false).Scan(t.Context(), sel, func(value.Cells) error { return nil })
			db.Exec("INSERT INTO child VALUES (1,2,NULL)")
		})
		return err
	}})
	wantWritten(t, run(t, pair, reconcile.Tuning{}), "drift: 1 deleted, 1 rejected")
	wantContents(t, db, "child", "1|2|NULL")
}
