package repair_test

import (
	"fmt"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/internal/memtable"
)

// bulkRows is enough missing rows for a bulk insert. The tests that use it run on the clock of testing/synctest,
// so that a slow machine does not make a reading of the source stale.
const bulkRows = 4500

func TestABulkInsertIsProvedByDigests(t *testing.T) {
	const rows = 45_000 // Several batches.
	for _, shared := range []bool{false, true} {
		t.Run(fmt.Sprint("shared lock ", shared), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				source, target := table(memtable.Numbered(1, rows)...), table()
				target.SharedLock = shared
				expect(t, run(t, appending(source, target)), reconcile.StatusRepaired, reconcile.Writes{Inserted: rows})
				expectRows(t, target, source.Rows()...)
				readAgain := source.Sent(memtable.Find) + target.Sent(memtable.Find)
				if readAgain > rows/100 || target.Calls(memtable.Commit) < 3 {
					t.Errorf("%d rows were read again, in %d commits", readAgain, target.Calls(memtable.Commit))
				}
			})
		})
	}
}

func TestABulkInsertRejectsWhatSingleRowsWould(t *testing.T) {
	for reason, hooks := range map[string]memtable.Hooks{
		"a check fails": {Refuse: refuseBad},
		"another value": {Store: alterBad},
	} {
		t.Run(reason, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				source, target := table(memtable.Numbered(1, bulkRows)...), table()
				source.Put(row{"3000", "bad"})
				target.Hooks = hooks
				result := run(t, appending(source, target))
				expect(t, result, reconcile.StatusDrift, reconcile.Writes{Inserted: bulkRows - 1, Rejected: 1})
				expectRejection(t, result, "3000", reason)
				expectRows(t, target, slices.Delete(memtable.Numbered(1, bulkRows), 2999, 3000)...)
			})
		})
	}
}

func TestABulkInsertWritesNoOutdatedRow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source, target := table(memtable.Numbered(1, bulkRows)...), table()
		source.After = func(call memtable.Call, _ int) error {
			if call == memtable.Fetch && source.Sent(memtable.Fetch) == bulkRows {
				source.Put(row{"3000", "newer"})
			}
			return nil
		}
		expect(t, run(t, appending(source, target)), reconcile.StatusRepaired, reconcile.Writes{Inserted: bulkRows})
		want := memtable.Numbered(1, bulkRows)
		want[2999][1] = "newer"
		expectRows(t, target, want...)
	})
}

func TestABulkCommitThatGetsNoAnswerDoublesNoRow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source, target := table(memtable.Numbered(1, bulkRows)...), table()
		target.Indexes, target.After = nil, on(memtable.Commit, 1, loseConnection)
		expect(t, run(t, appending(source, target)), reconcile.StatusRepaired, reconcile.Writes{Inserted: bulkRows})
		expectRows(t, target, source.Rows()...)
	})
}
