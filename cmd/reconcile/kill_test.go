package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reconcile/reconcile/dialects/dialecttest"
)

var kills = flag.Int("kills", 3, "the number of times that sync is killed on each engine")

const killedRows = 20_000

// killFixture is a source, and a target that has rows of its own and no unique constraint to stop a row being doubled.
type killFixture struct {
	t              *testing.T
	source, target *dialecttest.DB
}

func newKillFixture(t *testing.T, target *dialecttest.DB) killFixture {
	searchPath(t)
	source := dialecttest.New(t, dialecttest.SQLite)
	source.Exec(fmt.Sprintf(`CREATE TABLE t (id integer primary key, v text);
		WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d)
		INSERT INTO t SELECT i, 'row ' || i FROM n`, killedRows))
	target.Exec("CREATE TABLE t (id integer, v text)", "CREATE INDEX by_id ON t (id)",
		"INSERT INTO t VALUES (-1, 'own'), (5, 'own')")
	return killFixture{t, source, target}
}

// start runs sync in batches of about a thousand rows.
func (k killFixture) start() *exec.Cmd {
	cmd := exec.Command(filepath.Join(binDir, "reconcile"), "sync", k.source.Table("t"), k.target.Table("t"),
		"--fail-on=missing", "--limit=0", "--max-rows-per-second=100000")
	cmd.Dir, cmd.Stderr = k.t.TempDir(), os.Stderr
	if err := cmd.Start(); err != nil {
		k.t.Fatal(err)
	}
	return cmd
}

func (k killFixture) awaitRows() {
	deadline := time.Now().Add(time.Minute)
	for ; k.target.Rows("SELECT count(*) FROM t")[0] == "2"; time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			k.t.Fatal("no row was written")
		}
	}
}

// check fails if a row is doubled or altered, and returns how many of the source's have arrived.
func (k killFixture) check() (arrived int) {
	k.t.Helper()
	rows := k.target.Rows("SELECT id, v FROM t ORDER BY id")
	all := len(rows)
	rows = slices.DeleteFunc(slices.Compact(rows), func(row string) bool {
		var id, v int
		_, err := fmt.Sscanf(row, "%d|row %d", &id, &v)
		return err == nil && id == v && id != 5
	})
	if doubled := len(k.target.Rows("SELECT id FROM t GROUP BY id HAVING count(*) > 1")); doubled > 0 ||
		!slices.Equal(rows, []string{"-1|own", "5|own"}) {
		k.t.Fatalf("%d rows are doubled, and beside the source's there are %.200q", doubled, rows)
	}
	return all - 2
}

func (k killFixture) finish(running ...*exec.Cmd) {
	k.t.Helper()
	for _, cmd := range running {
		if err := cmd.Wait(); err != nil {
			k.t.Error(err)
		}
	}
	arrived := k.check()
	if arrived != killedRows-1 {
		k.t.Fatalf("%d rows arrived", arrived)
	}
}

func TestKilledAndRacingSyncsLoseAndDoubleNoRow(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, target *dialecttest.DB) {
		k, random, interrupted := newKillFixture(t, target), rand.New(rand.NewPCG(1, 2)), 0
		for range *kills {
			target.Exec("DELETE FROM t WHERE v <> 'own'")
			cmd := k.start()
			k.awaitRows()
			time.Sleep(time.Duration(random.Int64N(int64(150 * time.Millisecond))))
			_ = cmd.Process.Kill() // It may have ended.
			_ = cmd.Wait()
			if k.check() < killedRows-1 {
				interrupted++
			}
			k.finish(k.start(), k.start())
		}
		t.Logf("%d of %d kills came in mid-write", interrupted, *kills)
	})
}

func TestServerKilledInMidWrite(t *testing.T) {
	t.Parallel()
	for _, engine := range []dialecttest.Engine{dialecttest.Postgres, dialecttest.MariaDB} {
		t.Run(string(engine), func(t *testing.T) {
			t.Parallel()
			server := dialecttest.Start(t, engine)
			k := newKillFixture(t, server.New(t))
			k.target.SQL.SetMaxIdleConns(0)
			cmd := k.start()
			k.awaitRows()
			server.Kill()
			if err := server.Restart(); err != nil {
				t.Fatal(err)
			}
			k.finish(cmd)
		})
	}
}

func TestAKilledDiffGoesOnFromItsCheckpoint(t *testing.T) {
	t.Parallel()
	k := newKillFixture(t, dialecttest.New(t, dialecttest.Postgres))
	k.finish(k.start())
	checkpoint := filepath.Join(t.TempDir(), "pass.json")
	diff := func(flag string) *exec.Cmd {
		return exec.Command(filepath.Join(binDir, "reconcile"), "diff", k.source.Table("t"), k.target.Table("t"),
			"--checkpoint", checkpoint, "--format=json", flag)
	}
	slow := diff("--max-rows-per-second=1000")
	if err := slow.Start(); err != nil {
		t.Fatal(err)
	}
	for start := time.Now(); time.Since(start) < time.Minute; time.Sleep(20 * time.Millisecond) {
		if saved, _ := os.ReadFile(checkpoint); len(saved) > 0 {
			break
		}
	}
	_, _ = slow.Process.Kill(), slow.Wait()

	// A row that changes behind the checkpoint shows that it is not read again.
	k.target.Exec("UPDATE t SET v = 'later' WHERE id = 1")
	out, _ := diff("--limit=0").Output()
	const want = `"counts":{"source":20000,"target":20001,"equal":19999,"changed":1,"missing":0,"extra":1,`
	if !strings.Contains(string(out), want) || !strings.Contains(string(out), `"pass_began"`) {
		t.Errorf("got %s", out)
	}
}
