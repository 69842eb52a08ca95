package dataset_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/reconcile/reconcile/reconcile/dataset"
)

func TestKeySetsAgreeWithLists(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 0))
	someKeys := func() (keys []int64) {
		for range random.IntN(40) {
			keys = append(keys, []int64{math.MinInt64, -3, math.MaxInt64 - 7}[random.IntN(3)]+random.Int64N(8))
		}
		return keys
	}
	for range 2000 {
		first, second, taken := someKeys(), someKeys(), someKeys()
		set := dataset.KeySet{}.With(first).With(second).Without(dataset.KeySet{}.With(taken))

		want := slices.Compact(slices.Sorted(slices.Values(slices.Concat(first, second))))
		want = slices.DeleteFunc(want, func(key int64) bool { return slices.Contains(taken, key) })
		if got := slices.Collect(set.All()); !slices.Equal(got, want) || set.Len() != int64(len(want)) {
			t.Fatalf("%v and %v without %v: got %v, want %v", first, second, taken, set, want)
		}
		for i := 1; i < len(set); i++ {
			if set[i][0]-1 <= set[i-1][1] {
				t.Fatalf("intervals touch in %v", set)
			}
		}
	}
}
