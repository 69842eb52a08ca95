package diff_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/internal/memtable"
	"github.com/reconcile/reconcile/reconcile/value"
)

func TestRowsThatSettleAreNotDrift(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source, target := table(memtable.Numbered(1, 50)...), table(memtable.Numbered(3, 52)...)
		target.Put(row{"10", "late"})
		target.Put(row{"20", "wrong"})
		time.AfterFunc(59*time.Second, func() {
			target.Put(row{"1", "v1"})
			target.Put(row{"2", "wrong"})
			target.Put(row{"10", "v10"})
			target.Remove("51")
			target.Put(row{"30", "changed after it was found equal"})
		})
		pair := pairOf(source, target)
		pair.Settle = time.Minute
		expect(t, run(t, pair), 48, "changed 2", "changed 20", "extra 52")
		if sent := source.Sent(memtable.Find); sent != 4+2*(source.Calls(memtable.Find)-1) {
			t.Errorf("%d of the source's rows were read again, want the 4 that differed and then 2", sent)
		}
	})
}

func TestOnlyDriftWaitsToSettle(t *testing.T) {
	for targetRows, want := range map[int]time.Duration{5: 0, 4: time.Minute} {
		synctest.Test(t, func(t *testing.T) {
			pair := pairOf(table(memtable.Numbered(1, 5)...), table(memtable.Numbered(1, targetRows)...))
			pair.Settle = time.Minute
			start := time.Now()
			result := run(t, pair)
			if result.Err != nil || time.Since(start) != want {
				t.Errorf("with %d of 5 rows it took %s, want %s: %v", targetRows, time.Since(start), want, result.Err)
			}
		})
	}
}

func TestCancellingEndsTheWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pair := pairOf(table(row{"1", "a"}), table())
		pair.Settle = time.Hour
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		start := time.Now()
		result := reconcile.Run(ctx, []reconcile.Pair{pair}, reconcile.Tuning{})
		defer result.Close()
		if !errors.Is(result.Pairs[0].Err, context.DeadlineExceeded) || time.Since(start) != time.Second {
			t.Errorf("after %s: %+v", time.Since(start), result.Pairs[0].Summary)
		}
	})
}

func TestAFailedRecheckGivesNoVerdict(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source, target := oneChangedRow()
		denied := errors.New("denied")
		target.Before = failOn(memtable.Find, 1, denied)
		pair := pairOf(source, target)
		pair.Settle = time.Second
		result := run(t, pair)
		if result.Status != reconcile.StatusError || !errors.Is(result.Err, denied) {
			t.Errorf("got %+v", result.Summary)
		}
	})
}

// The times of rows, around the cutoff of [windowed].
const (
	old    = "2024-05-31 23:59:59"
	recent = "2024-06-01 00:00:00"
)

func timedTable(rows ...row) *memtable.Table {
	timed := memtable.New("t", "v", "at").Add(rows...)
	timed.Columns[2].Type = value.Type{Kind: value.Timestamp}
	return timed
}

func windowed(source, target *memtable.Table) reconcile.Pair {
	pair := pairOf(source, target)
	pair.Since = &reconcile.Since{Column: "at", Cutoff: time.Date(2024, time.June, 1, 0, 0, 0, 0, time.UTC)}
	return pair
}

func TestAWindowSelectsKeysThatAreRecentOnEitherSide(t *testing.T) {
	source := timedTable(
		row{"1", "a", old}, row{"2", "a", recent}, row{"3", "a", recent}, row{"4", "a", old}, row{"5", "a", recent},
		row{"7", "a", old},
	)
	target := timedTable(
		row{"1", "b", old}, row{"2", "a", recent}, row{"3", "a", old}, row{"4", "a", recent}, row{"6", "a", recent},
		row{"8", "a", old},
	)
	for _, strategy := range []reconcile.Strategy{reconcile.Ranges, reconcile.Scan} {
		pair := windowed(source, target)
		pair.Strategy = strategy
		expect(t, run(t, pair), 1, "changed 3", "changed 4", "missing 5", "extra 6")
	}
}

func TestAWindowComparesTheOldRowsOfARecentKey(t *testing.T) {
	source := timedTable(row{"1", "a", recent}, row{"1", "b", old}, row{"2", "a", old})
	target := timedTable(row{"1", "a", recent})
	source.Indexes, target.Indexes = nil, nil
	expect(t, run(t, windowed(source, target)), 1, "missing 1")
}
