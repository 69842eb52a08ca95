package diff_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/internal/memtable"
)

type row = memtable.Row

func table(rows ...row) *memtable.Table { return memtable.New("t", "v").Add(rows...) }

func pairOf(source, target *memtable.Table) reconcile.Pair {
	return reconcile.Pair{
		Source:    reconcile.Input{Dataset: source},
		Target:    reconcile.Input{Dataset: target},
		Key:       []string{"id"},
		ChunkRows: 10,
	}
}

func run(t *testing.T, pair reconcile.Pair) *reconcile.PairResult {
	result := reconcile.Run(t.Context(), []reconcile.Pair{pair}, reconcile.Tuning{Workers: 3, TempDir: t.TempDir()})
	t.Cleanup(result.Close)
	return result.Pairs[0]
}

// expect checks the number of equal rows, and the listed ones, each given as its status and its key.
func expect(t *testing.T, result *reconcile.PairResult, equal int, want ...string) {
	t.Helper()
	if result.Err != nil {
		t.Fatal(result.Err)
	}
	var got []string
	for finding, err := range result.Rows() {
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, fmt.Sprintf("%s %s", finding.Status, finding.Present().At(0).Bytes))
	}
	counts := result.Counts
	if !slices.Equal(got, want) || counts.Equal != int64(equal) ||
		counts.Changed+counts.Missing+counts.Extra != int64(len(want)) {
		t.Errorf("got %q and %+v, want %q and %d equal rows", got, counts, want, equal)
	}
}

// randomTables returns two tables and what a comparison must find. Either may reach past the other at each end.
func randomTables(seed uint64) (source, target *memtable.Table, equal int, findings []string) {
	random := rand.New(rand.NewPCG(seed, 0))
	var rows [2][]row
	var first, last [2]int
	for side := range rows {
		first[side], last[side] = random.IntN(2)*random.IntN(60), 300-random.IntN(2)*random.IntN(300)
	}
	for id := range 300 {
		key := strconv.Itoa(id)
		has := func(side int) bool { return first[side] <= id && id < last[side] && random.IntN(40) > 0 }
		inSource, inTarget, text := has(0), has(1), "same"
		switch {
		case inSource && inTarget && random.IntN(40) == 0:
			text, findings = "other", append(findings, "changed "+key)
		case inSource && inTarget:
			equal++
		case inSource:
			findings = append(findings, "missing "+key)
		case inTarget:
			findings = append(findings, "extra "+key)
		}
		if inSource {
			rows[0] = append(rows[0], row{key, "same"})
		}
		if inTarget {
			rows[1] = append(rows[1], row{key, text})
		}
	}
	return table(rows[0]...), table(rows[1]...), equal, findings
}

// failOn returns a hook that fails one call of a kind.
func failOn(kind memtable.Call, nth int, err error) func(memtable.Call, int) error {
	return func(call memtable.Call, n int) error {
		if call == kind && n == nth {
			return err
		}
		return nil
	}
}
