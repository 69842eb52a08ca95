package diff_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/internal/memtable"
	"github.com/reconcile/reconcile/reconcile/state"
)

// nights runs pairs for a second at a time, at 100 rows a second.
type nights struct {
	t     *testing.T
	pairs []reconcile.Pair
	store *state.Store
}

func newNights(t *testing.T, rows ...int) *nights {
	store, _ := state.Parse(nil)
	n := &nights{t: t, store: store}
	for i, count := range rows {
		pair := pairOf(table(memtable.Numbered(1, count)...), table(memtable.Numbered(1, count)...))
		pair.ChunkRows, pair.State = 10, store.Slots(fmt.Sprint(i), []string{fmt.Sprint(i)}, 1)[0]
		n.pairs = append(n.pairs, pair)
	}
	return n
}

func (n *nights) run() []*reconcile.PairResult {
	result := reconcile.Run(n.t.Context(), n.pairs,
		reconcile.Tuning{Workers: 1, MaxRowsPerSecond: 100, MaxRuntime: time.Second, TempDir: n.t.TempDir()})
	n.t.Cleanup(result.Close)
	return result.Pairs
}

func TestAPairThatNeverEndsInTimeLeavesTheOthersTheirTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := newNights(t, 5000, 20)
		n.pairs[0].Strategy = reconcile.Scan
		if first := n.run(); first[0].Err == nil || !first[1].Unfinished {
			t.Fatalf("the first run: %+v and %+v", first[0].Summary, first[1].Summary)
		}
		if second := n.run(); second[1].Status != reconcile.StatusEqual {
			t.Errorf("the second run: %+v", second[1].Summary)
		}
	})
}

func TestDroppedCheckpointsBeginANewPass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := newNights(t, 5000)
		began := n.run()[0].PassBegan
		if resumed := n.run()[0]; !resumed.PassBegan.Equal(began) {
			t.Fatalf("the pass of %v was not resumed: %+v", began, resumed.Coverage)
		}
		n.store.DropCheckpoints()
		if afresh := n.run()[0]; !afresh.PassBegan.After(began) {
			t.Errorf("the pass of %v was resumed: %+v", began, afresh.Coverage)
		}
	})
}

func TestAPassThatCannotHoldItsDeletesSaysSo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, _ := state.Parse(nil)
		pair := pairOf(table(memtable.Numbered(1, 10)...), table(memtable.Numbered(1, 20_000)...))
		pair.Write = &reconcile.WriteOptions{Delete: true, UndoDir: t.TempDir()}
		pair.State = store.Slots("", []string{"t"}, 1000)[0] // So many groups leave each the least room.
		result := reconcile.Run(t.Context(), []reconcile.Pair{pair},
			reconcile.Tuning{Workers: 1, MaxRowsPerSecond: 5000, MaxRuntime: 2 * time.Second, TempDir: t.TempDir()})
		defer result.Close()
		if got := result.Pairs[0]; !got.Unfinished || !strings.Contains(fmt.Sprint(got.Warnings), "not get past them") {
			t.Errorf("got %+v", got.Summary)
		}
	})
}
