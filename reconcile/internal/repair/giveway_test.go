package repair_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/memtable"
)

func TestABatchThatGivesWayLosesAndDoublesNoRow(t *testing.T) {
	for name, obstruct := range map[string]func(memtable.Call, int) error{
		"locked": func(call memtable.Call, n int) error {
			if call == memtable.Apply && n <= 12 || call == memtable.Commit && n == 2 {
				return dataset.ErrLocked
			}
			return nil
		},
		"slow": on(memtable.Apply, 1, func() error {
			time.Sleep(2 * time.Second)
			return nil
		}),
	} {
		for _, rows := range []int{300, bulkRows} {
			synctest.Test(t, func(t *testing.T) {
				source, target := table(memtable.Numbered(1, rows)...), table()
				target.Before = obstruct
				expect(t, run(t, appending(source, target)), reconcile.StatusRepaired,
					reconcile.Writes{Inserted: int64(rows)})
				expectRows(t, target, source.Rows()...)
				if commits := target.Calls(memtable.Commit); commits < 4 {
					t.Errorf("%s: %d rows were written in %d transactions", name, rows, commits)
				}
			})
		}
	}
}
