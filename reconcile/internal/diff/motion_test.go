package diff_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/internal/memtable"
)

// pipeline runs a pair with a wait to settle of 5s, while tick is called every 130 ms with the number of that call.
func pipeline(t *testing.T, pair reconcile.Pair, tick func(n int)) *reconcile.PairResult {
	tick(0)
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for n := 1; ; n++ {
			select {
			case <-stop:
				return
			case <-time.After(130 * time.Millisecond):
				tick(n)
			}
		}
	}()
	defer func() { close(stop); <-stopped }()
	pair.Settle = 5 * time.Second
	return run(t, pair)
}

func TestOnlyCellsThatKeepChangingOnBothSidesAreInFlight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source, target := memtable.New("t", "hits", "name"), memtable.New("t", "hits", "name")
		result := pipeline(t, pairOf(source, target), func(n int) {
			now, late := strconv.Itoa(n), strconv.Itoa(n-15)
			for id, rows := range [][2]row{
				{{now, "a"}, {late, "a"}},     // in flight
				{{now, "a"}, {late, "wrong"}}, // a cell that holds still in a hot row
				{{now, "a"}, {"stuck", "a"}},  // a target that stands still
				{{"7", "a"}, {late, "a"}},     // a source that stands still
				{{now, "a"}, nil},             // a hot row that never arrives
				{{"7", "a"}, {"7", "a"}},
			} {
				for side, table := range []*memtable.Table{source, target} {
					if rows[side] != nil {
						table.Put(append(row{strconv.Itoa(id)}, rows[side]...))
					}
				}
			}
		})
		expect(t, result, 1, "changed 1", "changed 2", "changed 3", "missing 4")
		want := []reconcile.ColumnCount{{Column: "hits", Rows: 2}, {Column: "name", Rows: 1}}
		if result.Counts.InFlight != 1 || result.Remaining != 4 || !slices.Equal(result.ChangedColumns, want) {
			t.Errorf("got %+v", result.Summary)
		}
		for finding := range result.Rows() {
			if len(finding.Changed) > 1 {
				t.Errorf("a cell in flight is listed as changed: %v", finding.Changed)
			}
		}
	})
}

func TestRowsInFlightAreNeitherWrittenNorEqualAndFailOnlyOnRequest(t *testing.T) {
	for failOn, want := range map[reconcile.Drift]reconcile.Status{
		0: reconcile.StatusEqual, reconcile.InFlight: reconcile.StatusDrift,
	} {
		synctest.Test(t, func(t *testing.T) {
			source, target := table(), table()
			pair := pairOf(source, target)
			pair.FailOn, pair.Which = failOn, reconcile.InFlight
			pair.Write = &reconcile.WriteOptions{Update: true, UndoDir: t.TempDir()}
			result := pipeline(t, pair, func(n int) {
				source.Put(row{"1", strconv.Itoa(n)})
				target.Put(row{"1", strconv.Itoa(n - 50)})
			})
			if result.Status != want || result.Counts != (reconcile.Counts{Source: 1, Target: 1, InFlight: 1}) ||
				target.Calls(memtable.Begin) > 0 || len(result.KeySamples().InFlight) != 1 {
				t.Errorf("got %+v", result.Summary)
			}
			var listed []reconcile.Drift
			for finding := range result.Rows() {
				listed = append(listed, finding.Kind())
			}
			if !slices.Equal(listed, []reconcile.Drift{reconcile.InFlight}) {
				t.Errorf("listed %v", listed)
			}
		})
	}
}

func TestCellsThatChangeBackAndForthAreNotDrift(t *testing.T) {
	for seed := range uint64(30) {
		synctest.Test(t, func(t *testing.T) {
			const rows, lag = 50, 15
			source, target := table(), table()
			flag := func(id, n int) row {
				bit := rand.New(rand.NewPCG(seed, uint64(id)<<32+uint64(n+lag))).IntN(2)
				return row{strconv.Itoa(id), strconv.Itoa(bit)}
			}
			result := pipeline(t, pairOf(source, target), func(n int) {
				for id := range rows {
					source.Put(flag(id, n))
					target.Put(flag(id, n-lag))
				}
			})
			if result.Err != nil || result.Remaining != 0 || result.Counts.Equal+result.Counts.InFlight != rows {
				t.Errorf("seed %d: %+v", seed, result.Summary)
			}
		})
	}
}

func TestAHotRowWithoutAKeyIsNotEqual(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source, target := table(), table()
		source.Indexes, target.Indexes = nil, nil
		pair := pairOf(source, target)
		pair.Key = nil
		result := pipeline(t, pair, func(n int) {
			source.Put(row{"1", strconv.Itoa(n)})
			target.Put(row{"1", strconv.Itoa(n - 50)})
		})
		if result.Counts != (reconcile.Counts{InFlight: 1}) {
			t.Errorf("got %+v", result.Summary)
		}
	})
}
