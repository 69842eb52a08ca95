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
				w, target := newWorld(*seed+n, stream), target.For(t)
				rowsOf := func(in reconcile.Input) []string {
					schema, err := in.Dataset.Describe(t.Context())
					if err != nil {
						t.Fatal(err)
					}
					return slices.Sorted(slices.Values(target.Rows("SELECT * FROM " + schema.Name)))
				}
				pair := reconcile.Pair{Write: &reconcile.WriteOptions{NoKey: true}}
				pair.Source, pair.Key = w.load(t, source.For(t), 0)
				pair.Target, _ = w.load(t, target, 1)
				twin, _ := w.load(t, target, 0)
				tuning := reconcile.Tuning{Memory: 1 << (12 + w.IntN(12))}
				counts, before := w.naiveCounts(), rowsOf(pair.Target)

				appended, after := run(t, pair, tuning), rowsOf(pair.Target)
				if got := appended.Writes; got.Inserted+got.Rejected != counts.Missing || got.Rejected > 0 && counts.DuplicateKeys == 0 ||
					int64(len(after)-len(before)) != got.Inserted {
					t.Fatalf("%s, for %+v\n%s", written(appended), counts, reasons(appended))
				}
				fresh, kept := without(after, before)
				if _, faithful := without(rowsOf(twin), fresh); !kept || !faithful {
					t.Fatalf("earlier rows kept: %v; new rows are the source's: %v", kept, faithful)
				}
				if len(appended.Key) > 0 {
					pair.Write = mirror(t)
				}
				mirrored := run(t, pair, tuning)
				if again := run(t, pair, tuning); again.Err != nil || again.Writes != (reconcile.Writes{Rejected: again.Writes.Rejected}) || mirrored.Writes.Inserted > 0 {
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
			})
		}
	})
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
