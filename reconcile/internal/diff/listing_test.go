package diff_test

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/internal/memtable"
)

func TestSampleHasSomeOfEachKind(t *testing.T) {
	t.Parallel()
	var rows [2][]row
	for id := range 2000 {
		key, price, name := strconv.Itoa(id), "2", "same"
		if id == 1500 || id == 1900 {
			price, name = "1", "other"
		}
		if id < 1997 {
			rows[0] = append(rows[0], row{key, "1", "same"})
		}
		if id/5 != 200 {
			rows[1] = append(rows[1], row{key, price, name})
		}
	}
	pair := pairOf(memtable.New("t", "price", "name").Add(rows[0]...), memtable.New("t", "price", "name").Add(rows[1]...))
	for _, pair.Limit = range []int{0, 20, 50} {
		for _, pair.Strategy = range []reconcile.Strategy{reconcile.Ranges, reconcile.Scan} {
			result, kinds := run(t, pair), map[string]int{}
			for finding, err := range result.Sample(20) {
				if err != nil {
					t.Fatal(err)
				}
				kinds[fmt.Sprint(finding.Status, finding.Changed)]++
			}
			if got := fmt.Sprint(kinds); got != "map[changed [1]:10 changed [2]:2 extra []:3 missing []:5]" {
				t.Errorf("with the limit %d by %s: %s", pair.Limit, pair.Strategy, got)
			}
			next := 0
			for finding := range result.Rows() {
				if key := string(finding.Present().At(0).Bytes); key != strconv.Itoa(next) {
					t.Fatalf("row %d of the first rows is %s", next, key)
				}
				next++
			}
		}
	}
}
