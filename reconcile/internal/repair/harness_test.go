package repair_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/internal/memtable"
)

type row = memtable.Row

func table(rows ...row) *memtable.Table { return memtable.New("t", "v").Add(rows...) }

// appending returns a pair that only inserts.
func appending(source, target *memtable.Table) reconcile.Pair {
	return reconcile.Pair{
		Source: reconcile.Input{Dataset: source},
		Target: reconcile.Input{Dataset: target},
		Key:    []string{"id"},
		Write:  &reconcile.WriteOptions{},
	}
}

// mirroring returns a pair that inserts, updates and deletes without a limit.
func mirroring(t *testing.T, source, target *memtable.Table) reconcile.Pair {
	pair := appending(source, target)
	pair.Write = &reconcile.WriteOptions{
		Update: true, Delete: true, MaxDeletes: &reconcile.DeleteLimit{Percent: 100}, UndoDir: t.TempDir(),
	}
	return pair
}

func runAll(t *testing.T, pairs ...reconcile.Pair) []*reconcile.PairResult {
	result := reconcile.Run(t.Context(), pairs, reconcile.Tuning{Workers: 3})
	t.Cleanup(result.Close)
	return result.Pairs
}

func run(t *testing.T, pair reconcile.Pair) *reconcile.PairResult { return runAll(t, pair)[0] }

func expect(t *testing.T, result *reconcile.PairResult, status reconcile.Status, writes reconcile.Writes) {
	t.Helper()
	if result.Status != status || result.Writes != writes {
		t.Errorf("got %s with %+v, want %s with %+v; error: %v",
			result.Status, result.Writes, status, writes, result.Err)
	}
}

func expectRows(t *testing.T, table *memtable.Table, want ...row) {
	t.Helper()
	got := table.Rows()
	if !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("%s has %d rows, want %d; the first are %v, want %v",
			table, len(got), len(want), got[:min(len(got), 10)], want[:min(len(want), 10)])
	}
}

// expectRejection checks that one row was rejected, for a reason that holds some text.
func expectRejection(t *testing.T, result *reconcile.PairResult, key, reason string) {
	t.Helper()
	got := result.Rejections
	if len(got) != 1 || string(got[0].Key.At(0).Bytes) != key || !strings.Contains(got[0].Reason, reason) {
		t.Errorf("got the rejections %q, want one of row %s that says %q", got, key, reason)
	}
}

// undo applies a result's undo script.
func undo(t *testing.T, result *reconcile.PairResult, tables ...*memtable.Table) {
	t.Helper()
	script, err := os.ReadFile(result.Undo)
	if err != nil {
		t.Fatal(err)
	}
	if err := memtable.RunScript(string(script), tables...); err != nil {
		t.Fatal(err)
	}
}

// on returns a hook that acts at one call of a kind.
func on(kind memtable.Call, nth int, act func() error) func(memtable.Call, int) error {
	return func(call memtable.Call, n int) error {
		if call == kind && n == nth {
			return act()
		}
		return nil
	}
}

// drifted returns tables in which row 1 is equal, 2 is changed, 3 is missing and 4 is extra.
func drifted() (source, target *memtable.Table) {
	return table(row{"1", "a"}, row{"2", "new"}, row{"3", "c"}), table(row{"1", "a"}, row{"2", "old"}, row{"4", "d"})
}
