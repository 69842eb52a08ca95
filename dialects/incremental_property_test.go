package dialects_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile"
)

// versionedTables has an enum, partitions, and a table to attach and one to swap in, whose rows differ by side.
const versionedTables = `CREATE TYPE mood AS ENUM ('calm', 'wild');
	CREATE TABLE t (id int primary key, v int, m mood) PARTITION BY RANGE (id);
	CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (300);
	CREATE TABLE high (LIKE t INCLUDING ALL);
	CREATE TABLE spare (LIKE t INCLUDING ALL);
	INSERT INTO t SELECT i, 0, 'calm' FROM generate_series(0, 199) i;
	INSERT INTO high SELECT i, %d, 'calm' FROM generate_series(300, 303) i;
	INSERT INTO spare SELECT i, %[1]d * (i / 199), 'calm' FROM generate_series(0, 199) i`

// randomDays makes the edits between the runs of a pair.
type randomDays struct {
	*nightly
	random *rand.Rand
	server *dialecttest.Server
	// open is a transaction that spans a run. It writes to keys that nothing else does.
	open     *sqlx.Tx
	attached bool
	log      []string
}

func (d *randomDays) exec(sides []*dialecttest.DB, statements ...string) {
	for _, db := range sides {
		d.log = append(d.log, fmt.Sprint(db == d.source, " ", statements))
		db.Exec(statements...)
	}
}

func (d *randomDays) someSides() []*dialecttest.DB {
	return [][]*dialecttest.DB{{d.source}, {d.target}, {d.source, d.target}, {d.source, d.target}}[d.random.IntN(4)]
}

func (d *randomDays) edit() {
	id, v := d.random.IntN(250), d.random.IntN(3)
	d.exec(d.someSides(), []string{
		fmt.Sprintf("UPDATE t SET v = %d WHERE id = %d", v, id),
		fmt.Sprintf("DELETE FROM t WHERE id = %d", id),
		fmt.Sprintf("INSERT INTO t (id, v) VALUES (%d, %d) ON CONFLICT DO NOTHING", id, v),
		fmt.Sprintf("BEGIN; SAVEPOINT s; UPDATE t SET v = %d WHERE id = %d; RELEASE s; COMMIT", v, id),
		fmt.Sprintf("BEGIN; DELETE FROM t WHERE id = %d; ROLLBACK", id),
	}[d.random.IntN(5)])
}

// upheaval makes one of the changes that give no row a new version. It needs there to be no open transaction.
func (d *randomDays) upheaval(day int) {
	both := []*dialecttest.DB{d.source, d.target}
	switch d.random.IntN(7) {
	case 0:
		d.exec(d.someSides(), "VACUUM FULL t")
	case 1:
		d.exec(d.someSides(), "ALTER TYPE mood RENAME VALUE 'calm' TO 'x';"+
			"ALTER TYPE mood RENAME VALUE 'wild' TO 'calm'; ALTER TYPE mood RENAME VALUE 'x' TO 'wild'")
	case 2:
		for n := range both {
			for _, table := range []string{"t", "spare", "high"} {
				if table != "high" || !d.attached {
					d.exec(both[n:n+1], fmt.Sprintf("ALTER TABLE %s DROP v, ADD v int DEFAULT %d", table, n*day%2))
				}
			}
		}
	case 3:
		d.attached = !d.attached
		if d.attached {
			d.exec(both, "ALTER TABLE t ATTACH PARTITION high FOR VALUES FROM (300) TO (400)")
		} else {
			d.exec(both, "ALTER TABLE t DETACH PARTITION high")
		}
	case 4:
		d.exec(both, "ALTER TABLE t DETACH PARTITION low; ALTER TABLE low RENAME TO x;"+
			"ALTER TABLE spare RENAME TO low; ALTER TABLE x RENAME TO spare;"+
			"ALTER TABLE t ATTACH PARTITION low FOR VALUES FROM (0) TO (300)")
	case 5:
		d.server.Kill()
		fallthrough
	default:
		d.log = append(d.log, "restart")
		if err := d.server.Restart(); err != nil {
			d.t.Fatal(err)
		}
	}
}

func (d *randomDays) pass(day int) {
	if d.open != nil && d.random.IntN(2) == 0 {
		if err := d.open.Commit(); err != nil {
			d.t.Fatal(err)
		}
		d.open, d.log = nil, append(d.log, "commit")
	}
	switch roll := d.random.IntN(10); {
	case d.open == nil && roll < 3:
		d.upheaval(day)
	case d.open == nil && roll < 6:
		id := 250 + day%50
		d.exec([]*dialecttest.DB{d.source, d.target},
			fmt.Sprintf("INSERT INTO t (id) VALUES (%d) ON CONFLICT DO NOTHING", id))
		d.open, d.log = d.someSides()[0].SQL.MustBegin(), append(d.log, fmt.Sprint("begin ", id))
		d.open.MustExec(fmt.Sprintf("UPDATE t SET v = %d WHERE id = %d", day, id))
	case roll < 8:
		d.exec(d.someSides(), "VACUUM FREEZE t")
	}
	for range d.random.IntN(6) {
		d.edit()
	}
}

func TestRandomNightsByVersionsFindWhatFullRunsDo(t *testing.T) {
	t.Parallel()
	server := dialecttest.Start(t, dialecttest.Postgres)
	var nights, incremental int
	for trial := range *trials/8 + 1 {
		d := &randomDays{
			nightly: newNightly(t, server.New(t), server.New(t), ""), server: server,
			random: rand.New(rand.NewPCG(*seed+trial, 0)),
		}
		for n, db := range []*dialecttest.DB{d.source, d.target} {
			db.SQL.SetMaxIdleConns(0)
			db.Exec(fmt.Sprintf(versionedTables, n))
		}
		for day := range 20 {
			d.pass(day)
			if d.random.IntN(4) == 0 { // A run that is cut short must leave no trace in the next.
				d.tuning.MaxRuntime = time.Duration(1+d.random.IntN(40)) * time.Millisecond
				d.run()
				d.tuning.MaxRuntime = 0
			}
			result := d.run()
			got, want := outcome(t, result), outcome(t, d.runPair(reconcile.Pair{}))
			if got != want || result.Err != nil {
				t.Fatalf("seed %d, %s run: %s\nwant %s\n%s",
					*seed+trial, result.Scope, got, want, strings.Join(d.log, "\n"))
			}
			nights++
			if result.Scope == reconcile.ScopeIncremental {
				incremental++
			}
		}
		if d.open != nil {
			_ = d.open.Rollback()
		}
	}
	if incremental < nights/2 {
		t.Errorf("only %d of %d runs were incremental", incremental, nights)
	}
}

func TestVersionsAcrossAWraparound(t *testing.T) {
	t.Parallel()
	server := dialecttest.Start(t, dialecttest.Postgres, "--autovacuum=off", "--synchronous_commit=off")
	n := newNightly(t, server.New(t), server.New(t), "")
	n.source.SQL.SetMaxIdleConns(0)
	n.target.SQL.SetMaxIdleConns(0)
	n.timedRows()
	n.wantDrift(reconcile.ScopeFull, "")
	const beforeWrap = 1<<32 - 32768
	server.SkipTransactions(t, beforeWrap, n.source, n.target)
	n.wantFull("restarted")

	n.source.Exec("UPDATE t SET v = 'before' WHERE id = 1",
		"DO $$ BEGIN WHILE txid_current() < 4294967296 + 100 LOOP COMMIT; END LOOP; END $$")
	n.target.Exec("UPDATE t SET v = 'after' WHERE id = 2")
	n.wantDrift(reconcile.ScopeIncremental, "changed [1 2]")
	n.source.Exec("UPDATE t SET v = 'later' WHERE id = 3")
	n.wantDrift(reconcile.ScopeIncremental, "changed [1 2 3]")
}
