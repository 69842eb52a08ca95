package pattern_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/fixture"
	"github.com/reconcile/reconcile/reconcile/internal/memtable"
)

// A layout has a letter for each key: = equal, c changed, m missing or e extra.
func tablesOf(layout string, step int) (tables [2]*memtable.Table) {
	var rows [2][]memtable.Row
	for i, letter := range layout {
		key := strconv.Itoa(1 + i*step)
		if letter != 'e' {
			rows[0] = append(rows[0], memtable.Row{key, "v" + key})
		}
		if letter == 'c' {
			rows[1] = append(rows[1], memtable.Row{key, "w" + key})
		} else if letter != 'm' {
			rows[1] = append(rows[1], memtable.Row{key, "v" + key})
		}
	}
	for n := range tables {
		tables[n] = memtable.New("t", "v").Add(rows[n]...)
	}
	return tables
}

func pairOf(tables [2]*memtable.Table) reconcile.Pair {
	return reconcile.Pair{
		Source: reconcile.Input{Dataset: tables[0]}, Target: reconcile.Input{Dataset: tables[1]},
		Key: []string{"id"}, ChunkRows: 10, Limit: 2,
	}
}

// everyWay returns a pair for each way of reading two tables.
func everyWay(t *testing.T, tables [2]*memtable.Table) map[string]reconcile.Pair {
	ranges := pairOf(tables)
	scan, settled, files := ranges, ranges, ranges
	scan.Strategy, settled.Settle = reconcile.Scan, time.Nanosecond
	for n, in := range []*reconcile.Input{&files.Source, &files.Target} {
		lines := []string{"id,v"}
		for _, row := range tables[n].Rows() {
			lines = append(lines, row.String())
		}
		*in = fixture.TextFile(t, "t", strings.Join(lines, "|"))
	}
	return map[string]reconcile.Pair{"ranges": ranges, "scan": scan, "settled": settled, "files": files}
}

// naiveOrder returns the rows of each kind of pattern, for the letter of a status.
func naiveOrder(layout string, letter rune, rows map[drift.PatternKind]int64) {
	total, start := strings.Count(layout, string(letter)), 0
	for i, c := range layout + "." {
		if c == letter {
			continue
		}
		switch n := i - start; {
		case n == len(layout), 10*n < total && n < 100, n < 3 && (n != 2 || total != 2 || start > 0 && i < len(layout)):
		case start == 0:
			rows[drift.Head] += int64(n)
		case i == len(layout):
			rows[drift.Tail] += int64(n)
		default:
			rows[drift.Gap] += int64(n)
		}
		start = i + 1
	}
}

func TestOrderIsTheSameByEveryStrategy(t *testing.T) {
	t.Parallel()
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		var layout string
		for range 2 + random.IntN(8) {
			length := []int{1, 1, 10, 20, 1 + random.IntN(50)}[random.IntN(5)]
			layout += strings.Repeat(string("===cmme"[random.IntN(7)]), length)
		}
		want := map[drift.PatternKind]int64{}
		naiveOrder(layout, 'm', want)
		naiveOrder(layout, 'e', want)
		for way, pair := range everyWay(t, tablesOf(layout, 1+random.IntN(2))) {
			result, got := run(t, pair), map[drift.PatternKind]int64{}
			for _, p := range result.Patterns {
				if p.Column == "id" {
					got[p.Kind] += p.Rows
				}
			}
			if fmt.Sprint(got) != fmt.Sprint(want) {
				t.Errorf("seed %d by %s: got %v, want %v for %s", seed, way, got, want, layout)
			}
		}
	}
}

func TestRowsThatSettleAreInNoPattern(t *testing.T) {
	t.Parallel()
	tables := tablesOf(strings.Repeat("=", 50)+strings.Repeat("m", 30), 1)
	tables[1].Before = func(call memtable.Call, n int) error {
		if call == memtable.Find && n == 1 {
			tables[1].Add(memtable.Row{"60", "v60"})
		}
		return nil
	}
	pair := pairOf(tables)
	pair.Settle = time.Nanosecond
	patterns := run(t, pair).PatternsWithValues()
	if summarize(patterns) != "tail 20, gap 9" || !strings.Contains(patterns[0].Detail, "(61 to 80)") {
		t.Errorf("got %v", patterns)
	}
	pair.Rules = []reconcile.Rule{{Column: "id", Mask: true}}
	if masked := run(t, pair).PatternsWithValues(); strings.Contains(masked[0].Detail, "61") {
		t.Errorf("under a mask: %v", masked)
	}
}

func TestOrderInLargeFiles(t *testing.T) {
	t.Parallel()
	for format, want := range map[string]string{"%d": "tail 500, gap 200, head 100", "key-%06d": "tail 500, head 100"} {
		source, target := []string{"id"}, []string{"id"}
		for i := range 70_000 {
			key := fmt.Sprintf(format, 1+i)
			if i >= 100 {
				source = append(source, key)
			}
			if i < 69_500 && i/200 != 100 {
				target = append(target, key)
			}
		}
		patterns := run(t, reconcile.Pair{
			Source: fixture.TextFile(t, "a", strings.Join(source, "|")),
			Target: fixture.TextFile(t, "b", strings.Join(target, "|")), Key: []string{"id"},
		}).Patterns
		if got := summarize(patterns); got != want {
			t.Errorf("keys such as %s: got %s, want %s", format, got, want)
		}
	}
}
