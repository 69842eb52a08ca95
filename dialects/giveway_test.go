package dialects_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// application is one session of someone else's.
type application struct {
	t    *testing.T
	conn *sqlx.Conn
	// name is how a message names the session.
	name string
}

func newApplication(t *testing.T, db *dialecttest.DB) application {
	conn, err := db.SQL.Connx(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	app := application{t, conn, "another process"}
	t.Cleanup(func() {
		for _, release := range []string{"ROLLBACK", "UNLOCK TABLES"} {
			_, _ = conn.ExecContext(context.Background(), release) // Only one of them applies.
		}
		_ = conn.Close()
	})
	if db.Engine != dialecttest.SQLite {
		own := "CONNECTION_ID()"
		if db.Engine == dialecttest.Postgres {
			own = "pg_backend_pid()"
		}
		if err := conn.GetContext(t.Context(), &app.name, "SELECT concat('session ', "+own+", ' (')"); err != nil {
			t.Fatal(err)
		}
	}
	return app
}

// exec fails the test if a statement fails, or is kept waiting for long.
func (a application) exec(statements ...string) {
	a.t.Helper()
	ctx, cancel := context.WithTimeout(a.t.Context(), 25*time.Second)
	defer cancel()
	for _, statement := range statements {
		if _, err := a.conn.ExecContext(ctx, statement); err != nil {
			a.t.Fatalf("%s: %v", statement, err)
		}
	}
}

// staleCopy makes the tables s and t, which differ in each of 12 rows.
func staleCopy(db *dialecttest.DB) {
	db.Exec("CREATE TABLE s (id int primary key, v int default 1)", "INSERT INTO s (id) VALUES "+ids(1, 12),
		"CREATE TABLE t (id int primary key, v int default 0, own int)", "INSERT INTO t (id) VALUES "+ids(1, 12))
}

func updateThrough(t *testing.T, db *dialecttest.DB, target reconcile.Connection) reconcile.Pair {
	target.URL = db.URL
	return reconcile.Pair{
		Source: input(t, db.URL, "s"), Target: reconcile.Input{Dataset: connect(t, target).Table("", "t")},
		Write: mirror(t), Ignore: []string{"own"},
	}
}

func awaitPause(t *testing.T, meter *reconcile.Meter, reason, detail string) {
	t.Helper()
	eventually(t, "the work pauses for "+reason+" "+detail, func() bool {
		progress := meter.Read()
		return progress.Paused == reason && strings.Contains(progress.PauseDetail, detail)
	})
}

func TestAWriteHoldsNoRowWhileItWaitsForOne(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, servers, func(t *testing.T, db *dialecttest.DB) {
		staleCopy(db)
		app, meter := newApplication(t, db), &reconcile.Meter{}
		app.exec("BEGIN", "UPDATE t SET own = 1 WHERE id = 9")
		pair := updateThrough(t, db, reconcile.Connection{Pauses: meter})
		wait := background(t.Context(), t, pair, reconcile.Tuning{Meter: meter})
		awaitPause(t, meter, dataset.PausedForLock, app.name)
		// A batch that held these rows would now be in a deadlock with the application.
		app.exec("UPDATE t SET own = 1 WHERE id = 8", "UPDATE t SET own = 1 WHERE id = 1", "COMMIT")
		result := wait()
		wantWritten(t, result, "repaired: 12 updated")
		wantContents(t, db, "(SELECT sum(v), sum(own) FROM t) n", "12|3")
		if meter.PausedFor(dataset.PausedForLock) == 0 {
			t.Error("the meter has counted no pause")
		}
	})
}

func TestAWaitForALockEndsAndNamesTheBlocker(t *testing.T) {
	t.Parallel()
	const secret = "secret_value"
	for name, lock := range map[string]map[dialecttest.Engine][]string{
		"row": {"": {"BEGIN", "UPDATE t SET own = length('" + secret + "') WHERE id = 1"}},
		"table": {
			dialecttest.Postgres: {"BEGIN", "LOCK t"},
			dialecttest.SQLite:   {"BEGIN EXCLUSIVE"},
			"":                   {"LOCK TABLES t WRITE"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, db *dialecttest.DB) {
				staleCopy(db)
				app, statements := newApplication(t, db), lock[db.Engine]
				if statements == nil {
					statements = lock[""]
				}
				app.exec(statements...)
				pair := updateThrough(t, db, reconcile.Connection{MaxLockWait: 2 * time.Second})
				pair.Source = input(t, newSource(t), "s")
				result := run(t, pair, reconcile.Tuning{})
				wantWritten(t, result, "error: max_lock_wait, 2s")
				if !strings.Contains(result.Error, app.name) || strings.Contains(result.Error, secret) {
					t.Errorf("want %q and no statement in: %s", app.name, result.Error)
				}
			})
		})
	}
}

// newSource returns the URL of a database of its own with the tables of [staleCopy].
func newSource(t *testing.T) string {
	db := dialecttest.New(t, dialecttest.SQLite)
	staleCopy(db)
	return db.URL
}

func TestALongReadGivesWayToALockOnItsTable(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, servers, func(t *testing.T, db *dialecttest.DB) {
		staleCopy(db)
		db.Exec("CREATE TABLE slow (seconds int)", "INSERT INTO slow VALUES (60)")
		asleep := "sleep((SELECT seconds FROM slow)) = 0"
		running := "SELECT id FROM information_schema.processlist WHERE db = database() AND state = 'User sleep'"
		if db.Engine == dialecttest.Postgres {
			asleep, running = "pg_sleep((SELECT seconds FROM slow)) IS NOT NULL", postgresSleepers
		}
		pair := pairOf(t, db, "s", db, "s", nil)
		pair.Target = reconcile.Input{Dataset: connect(t, reconcile.Connection{URL: db.URL}).
			Query("SELECT id, v + 1 AS v FROM t WHERE CASE WHEN id = 5 THEN " + asleep + " ELSE true END")}
		wait := background(t.Context(), t, pair, reconcile.Tuning{})
		eventually(t, "the read begins", func() bool { return len(db.Rows(running)) > 0 })
		newApplication(t, db).exec("UPDATE slow SET seconds = 0", "ALTER TABLE t ADD COLUMN more int")
		if got := outcome(t, wait()); got != "12 equal" {
			t.Error(got)
		}
	})
}

// Only a new statement can see the row that is added once the scan has begun.
func TestAScanIsCutIntoStatements(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, db *dialecttest.DB) {
		db.Load("dense", dialecttest.Numbered(12_000, "name"))
		db.Exec("CREATE TABLE gaps (a int, b int, unique (b, a))",
			"INSERT INTO gaps SELECT id * 5, id % 3 FROM dense",
			"INSERT INTO gaps VALUES (NULL, 1), (1, NULL), (1, NULL)")
		if db.Engine == dialecttest.SQLite {
			db.Exec("PRAGMA journal_mode = WAL")
		}
		for name, c := range map[string]struct {
			key        []string
			late       string
			want       int
			connection reconcile.Connection
		}{
			"dense": {[]string{"id"}, "(id) VALUES (12001)", 12_001, reconcile.Connection{}},
			"gaps":  {[]string{"a", "b"}, "VALUES (99999, 2)", 12_004, reconcile.Connection{MaxLag: time.Hour}},
		} {
			c.connection.URL = db.URL
			rows, sel := 0, dataset.Selection{Columns: c.key, Key: []int{0, 1}[:len(c.key)]}
			err := connect(t, c.connection).Table("", name).Scan(t.Context(), sel, func(value.Cells) error {
				rows++
				if rows == 1 {
					db.Exec("INSERT INTO " + name + " " + c.late)
				}
				return nil
			})
			if err != nil || rows != c.want {
				t.Errorf("%s: %d rows, want %d: %v", name, rows, c.want, err)
			}
		}
	})
}

func TestAScanOfATableThatIsLargerThanItsEstimateIsWhole(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, db *dialecttest.DB) {
		const stored = 5001
		db.Load("grown", dialecttest.Numbered(stored, "name"))
		table := connect(t, reconcile.Connection{URL: db.URL}).Table("", "grown").(*sqltable.Table)
		relation, err := table.Relation(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		relation.Rows = 1
		rows, sel := 0, dataset.Selection{Columns: []string{"id"}, Key: []int{0}}
		err = table.Scan(t.Context(), sel, func(value.Cells) error {
			rows++
			return nil
		})
		if err != nil || rows != stored {
			t.Errorf("%d rows: %v", rows, err)
		}
	})
}

func TestMaxLoadPausesTheWork(t *testing.T) {
	t.Parallel()
	for _, engine := range (engines{dialecttest.Postgres, dialecttest.MariaDB}) {
		t.Run(string(engine), func(t *testing.T) {
			t.Parallel()
			// On a shared server, the other tests would be the load.
			db := dialecttest.Start(t, engine).New(t)
			staleCopy(db)
			// This account cannot see what the others are doing.
			url := reader(t, db, "GRANT SELECT, INSERT ON t TO {u}")
			db.Exec("DELETE FROM t")
			take, release := "SELECT GET_LOCK('busy', 60)", "DO RELEASE_ALL_LOCKS()"
			waiting := "SELECT id FROM information_schema.processlist WHERE state = 'User lock'"
			if engine == dialecttest.Postgres {
				take, release = "SELECT pg_advisory_lock_shared(1)", "SELECT pg_advisory_unlock_all()"
				waiting = "SELECT pid FROM pg_locks WHERE NOT granted"
			}
			holder, meter := newApplication(t, db), &reconcile.Meter{}
			holder.exec(strings.Replace(take, "_shared", "", 1))
			target := connect(t, reconcile.Connection{URL: url, MaxLoad: 1, Pauses: meter}).Table("", "t")
			pair := reconcile.Pair{
				Source: input(t, newSource(t), "s"), Target: reconcile.Input{Dataset: target},
				Write: &reconcile.WriteOptions{}, Ignore: []string{"own"},
			}
			compared, loaded := make(chan struct{}), make(chan struct{})
			pair = watch(pair, watched{compared: func() {
				close(compared)
				<-loaded
			}})
			wait := background(t.Context(), t, pair, reconcile.Tuning{Meter: meter})
			<-compared
			for range 2 {
				go func() { _, _ = db.SQL.Exec(take + "; " + release) }()
			}
			eventually(t, "two sessions wait", func() bool { return len(db.Rows(waiting)) == 2 })
			time.Sleep(time.Second) // The last measurement grows old.
			close(loaded)
			awaitPause(t, meter, dataset.PausedForLoad, "2 sessions are active")
			wantContents(t, db, "t", "")
			holder.exec(release)
			wantWritten(t, wait(), "repaired: 12 inserted")
		})
	}
}
