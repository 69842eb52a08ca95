package dialects_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/reconcile/reconcile/dialects"
	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile"
)

// workload is an application that writes to a column of t which is not compared.
type workload struct {
	db           *dialecttest.DB
	mu           sync.Mutex
	worstWait    time.Duration
	done, failed int
}

// transact updates two rows, with a pause between them.
func (w *workload) transact(first, second int, pause time.Duration) {
	tx, start := w.db.SQL.MustBegin(), time.Now()
	update := func(id int) error {
		_, err := tx.Exec(fmt.Sprint("UPDATE t SET own = own + 1 WHERE id = ", id))
		return err
	}
	err := update(first)
	waited := time.Since(start)
	if err == nil {
		time.Sleep(pause)
		start = time.Now()
		err = update(second)
		waited = max(waited, time.Since(start))
	}
	_ = tx.Commit() // After a failure it only ends the transaction.
	w.mu.Lock()
	defer w.mu.Unlock()
	w.worstWait, w.done = max(w.worstWait, waited), w.done+1
	if err != nil {
		w.failed++
	}
}

// BenchmarkWaitDuringAnUpdate updates every row of a table that an application is using. Four sessions make short
// transactions on odd rows. Two hold an even row for 5 seconds, and then take the even row before it.
func BenchmarkWaitDuringAnUpdate(b *testing.B) {
	const rows = 300_000
	for _, engine := range servers {
		b.Run(string(engine), func(b *testing.B) {
			db := dialecttest.New(b, engine)
			db.Load("s", dialecttest.Numbered(rows, "name"))
			db.Exec("CREATE TABLE t (id bigint primary key, name varchar(40), own int default 0)",
				"INSERT INTO t (id) SELECT id FROM s")
			if engine == dialecttest.Postgres {
				db.Exec("ANALYZE")
			}
			app := &workload{db: db}
			for b.Loop() {
				ctx, stop := context.WithCancel(b.Context())
				var sessions sync.WaitGroup
				for session := range 6 {
					sessions.Go(func() {
						for ctx.Err() == nil {
							if row := 4 + 2*rand.IntN(rows/2-2); session < 2 {
								app.transact(row, row-2, 5*time.Second)
							} else {
								app.transact(row-1, 1+2*rand.IntN(rows/2), 10*time.Millisecond)
							}
						}
					})
				}
				updateAll(b, db)
				stop()
				sessions.Wait()
				db.Exec("UPDATE t SET name = NULL")
			}
			b.ReportMetric(app.worstWait.Seconds(), "worst-wait-s")
			b.ReportMetric(float64(app.done), "transactions")
			b.ReportMetric(float64(app.failed), "failed")
		})
	}
}

func updateAll(b *testing.B, db *dialecttest.DB) {
	database, err := dialects.OpenDatabase(reconcile.Connection{URL: db.URL})
	if err != nil {
		b.Fatal(err)
	}
	defer database.Close()
	start := time.Now()
	result := reconcile.Run(b.Context(), []reconcile.Pair{{
		Source: reconcile.Input{Dataset: database.Table("", "s")},
		Target: reconcile.Input{Dataset: database.Table("", "t")},
		Ignore: []string{"own"}, Write: &reconcile.WriteOptions{Update: true, UndoDir: b.TempDir()},
	}}, reconcile.Tuning{})
	defer result.Close()
	if pair := result.Pairs[0]; pair.Status != reconcile.StatusRepaired || pair.Writes.Updated != pair.Counts.Source {
		b.Fatal(written(pair))
	}
	b.ReportMetric(time.Since(start).Seconds(), "sync-s")
}
