package repair_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/memtable"
)

func loseConnection() error { return dataset.ErrTransient }

func TestALostConnectionLosesAndDoublesNoWrite(t *testing.T) {
	for name, hooks := range map[string]func(nth int) memtable.Hooks{
		"in a write": func(nth int) memtable.Hooks {
			return memtable.Hooks{After: on(memtable.Apply, nth, loseConnection)}
		},
		"before a commit": func(nth int) memtable.Hooks {
			return memtable.Hooks{Before: on(memtable.Commit, nth, loseConnection)}
		},
		"after a commit": func(nth int) memtable.Hooks {
			return memtable.Hooks{After: on(memtable.Commit, nth, loseConnection)}
		},
	} {
		// Each of the three operations has a transaction.
		for nth := 1; nth <= 3; nth++ {
			t.Run(fmt.Sprint(name, " ", nth), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					source, target := drifted()
					// Without a primary key, the table would take a row twice.
					target.Hooks, target.Indexes = hooks(nth), nil
					result := run(t, mirroring(t, source, target))
					expect(t, result, reconcile.StatusRepaired, reconcile.Writes{Inserted: 1, Updated: 1, Deleted: 1})
					expectRows(t, target, source.Rows()...)
					if target.Calls(memtable.Begin) != 4 {
						t.Errorf("%d transactions, want 3 and a retry", target.Calls(memtable.Begin))
					}
				})
			})
		}
	}
}

func TestAFailureKeepsTheCountAndTheUndoOfWhatWasCommitted(t *testing.T) {
	source, target := drifted()
	before := target.Rows()
	full := errors.New("the disk is full")
	target.After = on(memtable.Apply, 2, func() error { return full })
	result := run(t, mirroring(t, source, target))
	if !errors.Is(result.Err, full) || result.Writes.Written() != 1 {
		t.Errorf("got %+v", result.Summary)
	}
	undo(t, result, target)
	expectRows(t, target, before...)
}

func TestNothingIsOverwrittenWithoutAnUndoScript(t *testing.T) {
	source, target := table(row{"1", "new"}), table(row{"1", "old"})
	pair := mirroring(t, source, target)
	pair.Write.UndoDir = filepath.Join(pair.Write.UndoDir, "file")
	if err := os.WriteFile(pair.Write.UndoDir, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	expect(t, run(t, pair), reconcile.StatusError, reconcile.Writes{})
	expectRows(t, target, row{"1", "old"})
}

func TestConcurrentRunsDoubleNoRow(t *testing.T) {
	const runs = 3
	for _, rows := range []int{50, bulkRows} {
		synctest.Test(t, func(t *testing.T) {
			source, target := table(memtable.Numbered(1, rows)...), table()
			target.Indexes = nil
			// No transaction begins until every run has found the rows missing.
			compared := make(chan struct{})
			target.Before = func(call memtable.Call, _ int) error {
				if call == memtable.Begin {
					<-compared
				}
				return nil
			}
			var results [runs]*reconcile.PairResult
			var running sync.WaitGroup
			for i := range results {
				running.Go(func() { results[i] = run(t, appending(source, target)) })
			}
			synctest.Wait()
			close(compared)
			running.Wait()

			var total reconcile.Writes
			for _, result := range results {
				total.Add(result.Writes)
				if result.Status != reconcile.StatusRepaired {
					t.Errorf("got %+v", result.Summary)
				}
			}
			if total != (reconcile.Writes{Inserted: int64(rows), Skipped: int64(rows) * (runs - 1)}) {
				t.Errorf("%d rows were missing, and the runs made %+v", rows, total)
			}
			expectRows(t, target, source.Rows()...)
		})
	}
}
