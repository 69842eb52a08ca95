package dialects_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile"
)

// The judge is the target's own driver: it reads the written table beside one that was loaded with the source's rows.
func TestRandomTablesAreRepaired(t *testing.T) {
	eachPairing(t, usualPairings, func(t *testing.T, source, target *dialecttest.DB) {
		stream := uint64(slices.Index(usualPairings, pairing{source.Engine, target.Engine}))
		for n := range *trials / 2 {
			t.Run(fmt.Sprint("seed ", *seed+n), func(t *testing.T) {
				repairRandomTable(t, newWorld(*seed+n, stream), source.For(t), target.For(t))
			})
		}
	})
}

// repairRandomTable appends, then mirrors, then undoes the mirroring.
func repairRandomTable(t *testing.T, w *world, source, target *dialecttest.DB) {
	rowsOf := func(in reconcile.Input) []string {
		schema, err := in.Dataset.Describe(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		return slices.Sorted(slices.Values(target.Rows("SELECT * FROM " + schema.Name)))
	}
	pair := reconcile.Pair{Write: &reconcile.WriteOptions{NoKey: true}}
	pair.Source, pair.Key = w.load(t, source, 0)
	pair.Target, _ = w.load(t, target, 1)
	twin, _ := w.load(t, target, 0)
	tuning := reconcile.Tuning{Memory: 1 << (12 + w.IntN(12))}
	counts, before := w.naiveCounts(), rowsOf(pair.Target)

	appended, after := run(t, pair, tuning), rowsOf(pair.Target)
	got := appended.Writes
	if got.Inserted+got.Rejected != counts.Missing || got.Rejected > 0 && counts.DuplicateKeys == 0 ||
		int64(len(after)-len(before)) != got.Inserted {
		t.Fatalf("%s, for %+v\n%s", written(appended), counts, reasons(appended))
	}
	fresh, kept := without(after, before)
	_, faithful := without(rowsOf(twin), fresh)
	if !kept || !faithful {
		t.Fatalf("earlier rows kept: %v; new rows are the source's: %v", kept, faithful)
	}
	if len(appended.Key) > 0 {
		pair.Write = mirror(t)
	}
	mirrored, again := run(t, pair, tuning), run(t, pair, tuning)
	onlyRejections := reconcile.Writes{Rejected: again.Writes.Rejected}
	if again.Err != nil || again.Writes != onlyRejections || mirrored.Writes.Inserted > 0 {
		t.Fatalf("%s, and then %s", written(mirrored), written(again))
	}
	if len(appended.Key) > 0 && counts.DuplicateKeys == 0 && !slices.Equal(rowsOf(pair.Target), rowsOf(twin)) {
		t.Fatalf("%s, but the tables differ\n%s", written(mirrored), reasons(mirrored))
	}
	if mirrored.Undo != "" {
		undo(t, target, mirrored)
	}
	if !slices.Equal(rowsOf(pair.Target), after) {
		t.Error("the undo script does not give the old table back")
	}
}

// without takes some rows out of a multiset, and reports whether it had them all.
func without(rows, some []string) (rest []string, had bool) {
	rest = slices.Clone(rows)
	for _, row := range some {
		i := slices.Index(rest, row)
		if i < 0 {
			return nil, false
		}
		rest = slices.Delete(rest, i, i+1)
	}
	return rest, true
}
