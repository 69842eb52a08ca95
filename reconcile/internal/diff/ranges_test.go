package diff_test

import (
	"errors"
	"fmt"
	"testing"
	"testing/synctest"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/memtable"
)

func TestRangesCoverEveryKeyOnce(t *testing.T) {
	for seed := range uint64(30) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			source, target, equal, findings := randomTables(seed)
			source.NoDigests = true
			pair := pairOf(source, target)
			pair.ChunkRows = []int{1, 2, 7, 50, 1000}[seed%5]
			expect(t, run(t, pair), equal, findings...)
			for _, side := range []*memtable.Table{source, target} {
				if side.Sent(memtable.Fetch) != len(side.Rows()) {
					t.Errorf("%d of %d rows were fetched", side.Sent(memtable.Fetch), len(side.Rows()))
				}
			}
		})
	}
}

func TestDigestsChangeNoResult(t *testing.T) {
	for seed := range uint64(30) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			source, target, equal, findings := randomTables(seed)
			pair := pairOf(source, target)
			pair.ChunkRows = []int{1, 2, 7, 50, 1000}[seed%5]
			expect(t, run(t, pair), equal, findings...)
			if source.Calls(memtable.Digests) == 0 {
				t.Error("no range was hashed")
			}
		})
	}
}

// oneChangedRow returns tables of 500 rows that differ in row 250.
func oneChangedRow() (source, target *memtable.Table) {
	source, target = table(memtable.Numbered(1, 500)...), table(memtable.Numbered(1, 500)...)
	target.Put(row{"250", "other"})
	return source, target
}

func TestOnlyTheRangeThatDiffersIsFetched(t *testing.T) {
	source, target := oneChangedRow()
	expect(t, run(t, pairOf(source, target)), 499, "changed 250")
	if source.Sent(memtable.Fetch) != 10 || source.Sent(memtable.Scan) != 0 {
		t.Errorf("%d rows were fetched and %d scanned", source.Sent(memtable.Fetch), source.Sent(memtable.Scan))
	}
}

func TestEmptySumsProveNothing(t *testing.T) {
	source, target := oneChangedRow()
	source.EmptySums, target.EmptySums = true, true
	expect(t, run(t, pairOf(source, target)), 499, "changed 250")
}

func TestEqualRowsAreFetchedToBeListed(t *testing.T) {
	pair := pairOf(table(memtable.Numbered(1, 30)...), table(memtable.Numbered(1, 30)...))
	pair.Which = reconcile.Equal
	listed := 0
	for range run(t, pair).Rows() {
		listed++
	}
	if listed != 30 {
		t.Errorf("%d of 30 equal rows are listed", listed)
	}
}

func TestNullKeysAreCompared(t *testing.T) {
	for name, c := range map[string]struct {
		source, target []row
		equal          int
		findings       []string
	}{
		"in the source": {[]row{{memtable.Null, "a"}}, nil, 30, []string{"missing "}},
		"in the target": {nil, []row{{memtable.Null, "a"}}, 30, []string{"extra "}},
		"equal":         {[]row{{memtable.Null, "a"}}, []row{{memtable.Null, "a"}}, 31, nil},
		"changed":       {[]row{{memtable.Null, "a"}}, []row{{memtable.Null, "b"}}, 30, []string{"changed "}},
	} {
		t.Run(name, func(t *testing.T) {
			withNulls := func(rows []row) *memtable.Table {
				side := table(memtable.Numbered(1, 30)...).Add(rows...)
				side.Indexes, side.Columns[0].Nullable = nil, len(rows) > 0
				return side
			}
			result := run(t, pairOf(withNulls(c.source), withNulls(c.target)))
			expect(t, result, c.equal, c.findings...)
			if result.Strategy != reconcile.Ranges {
				t.Errorf("read by %s", result.Strategy)
			}
		})
	}
}

func TestABoundThatCannotBeExpressedFallsBackToAScan(t *testing.T) {
	for _, call := range []memtable.Call{memtable.Boundaries, memtable.Digests, memtable.Fetch} {
		t.Run(string(call), func(t *testing.T) {
			source, target := oneChangedRow()
			target.Remove("400")
			// Ranges of one row take several statements, so that some are counted before the failure.
			source.Before = failOn(call, 2, dataset.ErrBound)
			pair := pairOf(source, target)
			pair.ChunkRows = 1
			result := run(t, pair)
			expect(t, result, 498, "changed 250", "missing 400")
			if result.Strategy != reconcile.Scan {
				t.Errorf("read by %s", result.Strategy)
			}
		})
	}
}

var reads = []memtable.Call{memtable.Boundaries, memtable.Digests, memtable.Fetch, memtable.Scan}

// pairUsing returns a pair with one changed row, whose comparison makes a kind of call to the target.
func pairUsing(call memtable.Call) (pair reconcile.Pair, target *memtable.Table) {
	source, target := oneChangedRow()
	pair = pairOf(source, target)
	if call == memtable.Scan {
		pair.Strategy = reconcile.Scan
	}
	return pair, target
}

func TestARetriedReadCountsNoRowTwice(t *testing.T) {
	for _, call := range reads {
		t.Run(string(call), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				pair, target := pairUsing(call)
				target.After = failOn(call, 1, dataset.ErrTransient)
				expect(t, run(t, pair), 499, "changed 250")
				if target.Calls(call) < 2 {
					t.Error("the read was not repeated")
				}
			})
		})
	}
}

func TestAFailedReadGivesNoVerdict(t *testing.T) {
	for _, call := range reads {
		for fault, retried := range map[error]bool{dataset.ErrTransient: true, errors.New("denied"): false} {
			t.Run(fmt.Sprint(call, " ", fault), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					pair, target := pairUsing(call)
					pair.ChunkRows = 100
					target.Before = func(made memtable.Call, n int) error { return failOn(call, n, fault)(made, n) }
					result := run(t, pair)
					failed := result.Status == reconcile.StatusError && errors.Is(result.Err, fault)
					if !failed || result.Counts != (reconcile.Counts{}) || (target.Calls(call) > 1) != retried {
						t.Errorf("after %d calls: %+v", target.Calls(call), result.Summary)
					}
				})
			})
		}
	}
}
