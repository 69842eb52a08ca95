package dialects_test

import (
	"context"
	"fmt"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/dataset"
)

// catchesUp is a table that changes when a run is about to read it again.
type catchesUp struct {
	*sqltable.Table
	meter  *reconcile.Meter
	change func()
}

func (c catchesUp) CanFind(ctx context.Context, sel dataset.Selection) (bool, error) {
	if c.meter.Read().Phase == "settling" {
		c.change()
	}
	return c.Table.CanFind(ctx, sel)
}

func TestATableThatIsReplacedWhileRowsSettleIsComparedAgain(t *testing.T) {
	t.Parallel()
	const create = "CREATE TABLE %s (id int primary key, v int)"
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, db *dialecttest.DB) {
		swap := "ALTER TABLE s RENAME TO gone; " + fmt.Sprintf(create, "s")
		changes := map[string]string{swap: "0 equal, extra [1 2 3]", "DELETE FROM s": "0 equal, extra [1 2 3]"}
		source := fmt.Sprintf(create, "s")
		if db.Engine != dialecttest.SQLite {
			changes["TRUNCATE s"] = "0 equal, extra [1 2 3]"
			changes[swap+"; INSERT INTO s VALUES (1,0),(2,0),(3,3)"] = "1 equal, changed [1 2]"
		}
		if db.Engine == dialecttest.Postgres {
			source += ` PARTITION BY LIST (id); CREATE TABLE low PARTITION OF s FOR VALUES IN (1, 2);
				CREATE TABLE high PARTITION OF s DEFAULT`
			changes["DROP TABLE high"] = "2 equal, extra [3]"
		}
		db.Exec(fmt.Sprintf(create, "t"), "INSERT INTO t VALUES (1,1),(2,2),(3,3)")
		for change, want := range changes {
			db.Exec("DROP TABLE IF EXISTS s", "DROP TABLE IF EXISTS gone", source,
				"INSERT INTO s VALUES (1,1),(2,2),(3,3),(4,4)")
			pair, meter := pairOf(t, db, "s", db, "t", nil), &reconcile.Meter{}
			pair.Settle = time.Millisecond
			pair.Source.Dataset = catchesUp{pair.Source.Dataset.(*sqltable.Table), meter, sync.OnceFunc(func() {
				if strings.Contains(change, "INSERT") {
					time.Sleep(time.Second) // MySQL and MariaDB give a table's time of creation in seconds.
				}
				db.Exec(change)
			})}
			if got := outcome(t, run(t, pair, reconcile.Tuning{Meter: meter})); got != want {
				t.Errorf("%s: got %s, want %s", change, got, want)
			}
		}
	})
}

func TestRowsInFlightSettle(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, db *dialecttest.DB) {
		for _, columns := range []string{id + "v text", "id int, v text"} {
			source := table{columns: columns, rows: "(1,'late'),(2,'lost'),(3,'new'),(4,'new')"}.create(db)
			target := table{columns: columns, rows: "(3,'old'),(4,'old'),(5,'gone'),(6,'kept')"}.create(db)
			pair, meter := pairOf(t, db, source, db, target, nil), &reconcile.Meter{}
			pair.Key, pair.Settle = []string{"id"}, time.Millisecond
			pair.Target.Dataset = catchesUp{pair.Target.Dataset.(*sqltable.Table), meter, sync.OnceFunc(func() {
				db.Exec(
					"INSERT INTO "+target+" VALUES (1,'late')",
					"UPDATE "+target+" SET v = 'new' WHERE id = 3",
					"DELETE FROM "+target+" WHERE id = 5",
				)
			})}
			const want = "2 equal, changed [4], missing [2], extra [6]"
			if got := outcome(t, run(t, pair, reconcile.Tuning{Meter: meter})); got != want {
				t.Errorf("with %s: got %s, want %s", columns, got, want)
			}
		}
	})
}

// wantLagRefused checks a replica of the tables of [loadDrifted] before and after it falls behind.
func wantLagRefused(t *testing.T, primary, replica *dialecttest.DB, fallBehind, catchUp string) {
	pair := driftedPair(t, replica.URL, primary.URL)
	guarded := func() reconcile.Dataset {
		return connect(t, reconcile.Connection{URL: replica.URL, MaxLag: time.Second}).Table("", "s")
	}
	primary.Exec("CREATE TABLE last_write (n int)")
	eventually(t, "the replica has the last write", func() bool {
		return replica.SQL.Get(new(int), "SELECT count(*) FROM last_write") == nil
	})
	time.Sleep(1500 * time.Millisecond) // A replica of an idle primary is not behind.
	pair.Source.Dataset = guarded()
	wantDrifted(t, run(t, pair, reconcile.Tuning{}))

	var meter reconcile.Meter
	begun := pair
	begun.Source.Dataset = connect(t, reconcile.Connection{URL: replica.URL, MaxLag: time.Second, Pauses: &meter}).
		Table("", "s")
	wantDrifted(t, run(t, begun, reconcile.Tuning{}))

	replica.Exec(fallBehind)
	primary.Exec("UPDATE s SET name = 'newer' WHERE id = 7")
	time.Sleep(2500 * time.Millisecond)
	pair.Source.Dataset, pair.Write = guarded(), &reconcile.WriteOptions{}
	wantRefusal(t, primary, run(t, pair, reconcile.Tuning{}), "max_lag")

	// Work that has begun pauses instead.
	wait := background(t.Context(), t, begun, reconcile.Tuning{})
	awaitPause(t, &meter, dataset.PausedForLag, "behind")
	// The replay that this statement starts may cancel the statement itself.
	eventually(t, "the replica goes on", func() bool {
		_, err := replica.SQL.Exec(catchUp)
		return err == nil
	})
	wantDrifted(t, wait())
}

func TestPostgresStandby(t *testing.T) {
	t.Parallel()
	server := dialecttest.Start(t, dialecttest.Postgres)
	primary := server.New(t)
	loadDrifted(primary)
	standby := server.Standby(t, "--max_standby_streaming_delay=0").Open(t, primary.Name)

	pair := driftedPair(t, standby.URL, primary.URL)
	pair.Source.Where = "CASE WHEN id = 4000 AND NOT EXISTS (SELECT FROM pg_class WHERE relname = 'unblock') THEN " +
		postgresSleep + " ELSE true END"
	wait := background(t.Context(), t, pair, reconcile.Tuning{})
	eventually(t, "the standby reads", func() bool { return len(standby.Rows(postgresSleepers)) > 0 })
	primary.Exec("CREATE TABLE unblock (); LOCK s") // Replaying the lock cancels the read.
	wantDrifted(t, wait())

	wantLagRefused(t, primary, standby, "SELECT pg_wal_replay_pause()", "SELECT pg_wal_replay_resume()")
	wantAuroraLag(t, primary, standby)
}

func TestMariaDBReplica(t *testing.T) {
	t.Parallel()
	primary := dialecttest.Start(t, dialecttest.MariaDB, "--log-bin", "--server-id=1").New(t)
	loadDrifted(primary)
	server := dialecttest.Start(t, dialecttest.MariaDB, "--server-id=2")
	host, port, _ := net.SplitHostPort(primary.Addr())
	server.Admin.MustExec(
		fmt.Sprintf("CHANGE MASTER TO master_host = '%s', master_port = %s, master_user = 'root'; START SLAVE",
			host, port),
	)
	replica := server.Open(t, primary.Name)
	eventually(t, "the replica catches up", func() bool {
		return replica.SQL.Get(new(int), "SELECT id FROM t WHERE name = 'other'") == nil
	})
	const delay = "STOP SLAVE; CHANGE MASTER TO master_delay = %d; START SLAVE"
	wantLagRefused(t, primary, replica, fmt.Sprintf(delay, 3600), fmt.Sprintf(delay, 0))
}
