package dialects_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile"
)

var (
	replicaRuns = flag.Int("replica-runs", 2, "the number of comparisons with a replica under load")
	replicaLag  = flag.Duration("replica-lag", 300*time.Millisecond, "the lag of a replica under load")
)

// The loaded tables have loadRows rows, of which the first hotRows are written to all the time.
// Of the corrupted rows, half are among those.
const loadRows, hotRows, corruptedRows = 1000, 40, 50

// checkUnderLoad compares a table with its replica while it is written to. It then compares it with the replica of a
// copy that gets the same writes and has some wrong cells, since nothing can be planted in a standby itself.
func (r replicaPair) checkUnderLoad(t *testing.T) {
	r.createLoadedTables(t)
	r.link.Delay(2 * *replicaLag)
	defer r.link.Delay(0)
	defer r.keepWriting(t)()
	time.Sleep(2 * *replicaLag)

	var runs errgroup.Group
	var inFlight atomic.Int64
	runs.SetLimit(5)
	for range *replicaRuns {
		pair := pairOf(t, r.leader, "live", r.follower, "live", nil)
		runs.Go(func() error {
			result := run(t, pair, reconcile.Tuning{})
			if result.Err != nil || result.Remaining > 0 {
				t.Errorf("false drift: %+v", result.Summary)
			}
			inFlight.Add(result.Counts.InFlight)
			return nil
		})
	}
	result := run(t, pairOf(t, r.leader, "live", r.follower, "damaged", nil), reconcile.Tuning{})
	_ = runs.Wait()
	want := []reconcile.ColumnCount{{Column: "name", Rows: corruptedRows}}
	if result.Remaining != corruptedRows || fmt.Sprint(result.ChangedColumns) != fmt.Sprint(want) {
		t.Errorf("want %d corrupted rows: %+v", corruptedRows, result.Summary)
	}
	t.Logf("%d runs had %d rows in flight in all; %d of %d corrupted rows were found, in %.1f s",
		*replicaRuns, inFlight.Load(), result.Remaining, corruptedRows, result.Seconds)
	r.checkSlowLink(t)
}

// checkSlowLink sets a max_lag below the lag, for a table that is the same on both sides.
func (r replicaPair) checkSlowLink(t *testing.T) {
	pair := pairOf(t, r.leader, "t", r.follower, "t", nil)
	pair.Target.Dataset = connect(t, reconcile.Connection{URL: r.follower.URL, MaxLag: *replicaLag / 3}).Table("", "t")
	wantWritten(t, run(t, pair, reconcile.Tuning{}), "error: max_lag")
	if r.leader.Engine != dialecttest.Postgres {
		return // A MySQL replica knows only of what it has received.
	}
	copied := dialecttest.New(t, dialecttest.SQLite)
	copied.Exec(replicatedTable)
	pair.Source = input(t, copied.URL, "t")
	wantWritten(t, run(t, pair, reconcile.Tuning{}), "error: max_lag")
}

func (r replicaPair) createLoadedTables(t *testing.T) {
	rows := make([]string, loadRows)
	for id := range rows {
		rows[id] = fmt.Sprintf("(%d, 0, 0, 'right')", id)
	}
	for _, name := range []string{"live", "damaged"} {
		create := "CREATE TABLE " + name + " (id int primary key, hits int, flag int, name varchar(9))"
		r.leader.Exec(create, "INSERT INTO "+name+" VALUES "+strings.Join(rows, ","))
		if r.role == "subscriber" {
			r.follower.Exec(create)
			r.leader.Exec("ALTER PUBLICATION everything ADD TABLE " + name)
			r.follower.Exec("ALTER SUBSCRIPTION copy REFRESH PUBLICATION")
		}
	}
	r.leader.Exec(fmt.Sprintf("UPDATE damaged SET name = 'wrong' WHERE id >= %d AND id < %d",
		hotRows-corruptedRows/2, hotRows+corruptedRows/2))
	eventually(t, "the follower has the tables", func() bool {
		var wrong int
		return r.follower.SQL.Get(&wrong, "SELECT count(*) FROM live JOIN damaged USING (id) "+
			"WHERE live.name <> damaged.name") == nil && wrong == corruptedRows
	})
}

// keepWriting updates, inserts and deletes rows of the leader until stop is called.
func (r replicaPair) keepWriting(t *testing.T) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var writer sync.WaitGroup
	writer.Go(func() {
		random := rand.New(rand.NewPCG(1, 1))
		for n := 0; ctx.Err() == nil; n++ {
			const queued = 100
			statements := fmt.Sprintf("UPDATE {t} SET hits = hits + 1, flag = 1 - flag WHERE id %% 4 = %d AND id < %d;"+
				"INSERT INTO {t} VALUES (%d, 0, 0, 'new'); DELETE FROM {t} WHERE id = %d;",
				random.IntN(4), hotRows, loadRows+queued+n, loadRows+n)
			_, err := r.leader.SQL.Exec("BEGIN;" + strings.ReplaceAll(statements, "{t}", "live") +
				strings.ReplaceAll(statements, "{t}", "damaged") + "COMMIT")
			if err != nil {
				t.Error(err)
				return
			}
			time.Sleep(25 * time.Millisecond)
		}
	})
	return func() { cancel(); writer.Wait() }
}
