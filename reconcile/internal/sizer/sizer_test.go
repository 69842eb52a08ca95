package sizer_test

import (
	"testing"
	"time"

	"golang.org/x/time/rate"

	"github.com/reconcile/reconcile/reconcile/internal/sizer"
)

func TestBatchesApproachHalfASecond(t *testing.T) {
	for _, perRow := range []time.Duration{10 * time.Microsecond, time.Millisecond, 100 * time.Millisecond} {
		s := sizer.New(0, 0, nil)
		for range 10 {
			rows := s.BatchRows()
			s.ObserveStatement(int(rows), time.Duration(rows)*perRow)
			if s.BatchRows() > rows*3/2+1 {
				t.Errorf("a batch grew from %d to %d rows", rows, s.BatchRows())
			}
		}
		took := time.Duration(s.BatchRows()) * perRow
		if took != 500*time.Millisecond {
			t.Errorf("at %s a row, a batch takes %s", perRow, took)
		}
	}
}

func TestOneSlowStatementShrinksTheNext(t *testing.T) {
	s := sizer.New(0, 0, nil)
	s.ObserveStatement(10_000, 5*time.Second)
	if s.BatchRows() != 1000 || s.RangesPerStatement(100) != 10 {
		t.Errorf("%d rows, and %d ranges of 100", s.BatchRows(), s.RangesPerStatement(100))
	}
}

func TestNoSizeFallsToZero(t *testing.T) {
	s := sizer.New(0, 1<<30, nil)
	s.ObserveStatement(1, time.Hour)
	sizes := [4]int{s.ChunkRows(), s.RangesPerStatement(1000), s.RangesPerFetch(1000), int(s.BatchRows())}
	if sizes != [4]int{1, 1, 1, 1} {
		t.Errorf("got %v", sizes)
	}
}

func TestGrowthHasALimit(t *testing.T) {
	for limiter, want := range map[*rate.Limiter]int64{nil: 128_000, rate.NewLimiter(50, 50): 50} {
		s := sizer.New(0, 0, limiter)
		for range 50 {
			s.ObserveStatement(int(s.BatchRows()), 0)
		}
		if s.BatchRows() != want || int64(s.ChunkRows()) > want {
			t.Errorf("batches of %d rows and ranges of %d, under a limit of %d", s.BatchRows(), s.ChunkRows(), want)
		}
	}
}

func TestRangesFollowTheWidthOfRows(t *testing.T) {
	s, fixed := sizer.New(0, 100, nil), sizer.New(7, 100, nil)
	for _, step := range []struct{ rowBytes, want int }{{100, 1000}, {64 << 10, 4}, {100, 8}, {100, 16}} {
		s.ObserveRows(10, int64(10*step.rowBytes))
		fixed.ObserveRows(10, int64(10*step.rowBytes))
		if s.ChunkRows() != step.want || fixed.ChunkRows() != 7 {
			t.Errorf("after rows of %d bytes, ranges have %d and %d rows, want %d and 7",
				step.rowBytes, s.ChunkRows(), fixed.ChunkRows(), step.want)
		}
	}
}

func TestDigestsStopWhileMostRangesDiffer(t *testing.T) {
	s := sizer.New(0, 0, nil)
	for _, step := range []struct {
		differing, ranges int
		help              bool
	}{{2, 2, true}, {90, 100, false}, {0, 2, false}, {0, 100, true}} {
		s.ObserveDrift(step.differing, step.ranges)
		if s.DigestsHelp() != step.help {
			t.Errorf("after %d of %d ranges differed, DigestsHelp is %t", step.differing, step.ranges, !step.help)
		}
	}
}

func TestABatchOutlastsTheScanThatItCosts(t *testing.T) {
	s := sizer.New(0, 0, nil)
	s.ObserveScanBatch(1000, time.Second, 10*time.Second)
	if s.BatchRows() != 20_000 {
		t.Errorf("got %d rows, want those of 20 seconds", s.BatchRows())
	}
}
