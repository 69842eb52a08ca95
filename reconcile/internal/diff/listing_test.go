package diff_test

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/internal/memtable"
)

// mostlyPrices returns a pair with 1,990 changed prices, 2 changed names, 5 missing rows and 3 extra ones.
func mostlyPrices() reconcile.Pair {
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
	products := func(rows []row) *memtable.Table { return memtable.New("t", "price", "name").Add(rows...) }
	return pairOf(products(rows[0]), products(rows[1]))
}

func TestSampleHasSomeOfEachKind(t *testing.T) {
	t.Parallel()
	pair := mostlyPrices()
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
