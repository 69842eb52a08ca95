package dialects_test

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/value"
)

var (
	seed   = flag.Uint64("seed", 1, "the first seed of the property test")
	trials = flag.Uint64("trials", 10, "the number of seeds for each pairing")
)

var (
	// keySamples are in order of no engine, and no collation calls two of the words equal.
	keySamples = []dialecttest.Sample{
		{Type: dialecttest.Integer, Spellings: strings.Split(strings.Trim(ids(-20, 150), "()"), "),(")},
		{
			Type:      value.Type{Kind: value.Text, Length: 9},
			Spellings: strings.Split(",a-z,ab,A1,_q,b,C,x@y.z,日本,10,9,it's,Z,é", ","),
		},
		dialecttest.Everyday[0],
		dialecttest.Everyday[1],
		{
			Type:      value.Type{Kind: value.Date},
			Spellings: []string{"2024-02-29", "1969-12-31", "2024-03-01", "9999-12-31"},
		},
	}
	// fragments can be joined into the same text in several ways.
	fragments = dialecttest.Sample{
		Type:      dialecttest.Text,
		Spellings: []string{"", "a", "aa", ",", "a,", ",a", "|", "N"},
	}
	valueSamples = append([]dialecttest.Sample{fragments, fragments, fragments}, dialecttest.Everyday...)
)

// row holds, for each column, the position of a value in that column's sample, or null.
type row []int

const null = -1

// world is a random schema with two sets of rows.
type world struct {
	*rand.Rand
	samples []dialecttest.Sample
	// The first keyWidth columns are the key. It is a primary one on the unique sides, and only indexed on the others.
	keyWidth int
	unique   [2]bool
	rows     [2][]row
}

func newWorld(seed, stream uint64) *world {
	w := &world{Rand: rand.New(rand.NewPCG(seed, stream))}
	w.keyWidth = []int{0, 1, 1, 1, 2, 2, 3}[w.IntN(7)]
	for range w.keyWidth {
		w.samples = append(w.samples, keySamples[max(w.IntN(len(keySamples)+2)-2, 0)])
	}
	for range 1 + w.IntN(5) {
		w.samples = append(w.samples, valueSamples[w.IntN(len(valueSamples))])
	}
	w.unique = [2]bool{w.keyWidth > 0 && w.IntN(5) > 0, w.keyWidth > 0 && w.IntN(5) > 0}
	var common []row
	for range w.IntN(200) {
		common = append(common, w.newRow())
	}
	slices.SortFunc(common, slices.Compare) // So that an edit to neighbours often falls in one range.
	for side := range w.rows {
		for _, r := range common {
			w.rows[side] = append(w.rows[side], slices.Clone(r))
		}
		w.enforceKey(side)
		for range w.IntN(3 + len(common)/10) {
			w.edit(side)
		}
		w.enforceKey(side)
	}
	return w
}

func (w *world) pick(column int) int {
	if w.IntN(10) == 0 {
		return null
	}
	return w.IntN(len(w.samples[column].Spellings))
}

func (w *world) newRow() row {
	r := make(row, len(w.samples))
	for column := range r {
		r[column] = w.pick(column)
	}
	return r
}

func (w *world) edit(side int) {
	rows := w.rows[side]
	if len(rows) == 0 {
		return
	}
	i, column := w.IntN(len(rows)), w.IntN(len(w.samples))
	switch next := rows[(i+1)%len(rows)]; w.IntN(8) {
	case 0:
		w.rows[side] = slices.Delete(rows, i, i+1)
	case 1:
		w.rows[side] = append(rows, w.newRow())
	case 2:
		w.rows[side] = append(rows, slices.Clone(rows[i]))
	case 3:
		rows[i][column], next[column] = next[column], rows[i][column]
	case 4:
		rows[i][column] = w.pick(column)
	default:
		// A sample's neighbouring values are the most alike, and its first is the most like NULL.
		rows[i][column]++
		if rows[i][column] == len(w.samples[column].Spellings) || rows[i][column] == 1 {
			rows[i][column] = null
		}
	}
}

func (w *world) enforceKey(side int) {
	seen := map[string]bool{}
	w.rows[side] = slices.DeleteFunc(w.rows[side], func(r row) bool {
		repeated := seen[w.key(r)]
		seen[w.key(r)] = true
		return w.unique[side] && (repeated || slices.Contains(r[:w.keyWidth], null))
	})
}

func (w *world) key(r row) string {
	if w.keyWidth == 0 {
		return fmt.Sprint(r)
	}
	return fmt.Sprint(r[:w.keyWidth])
}

// naiveCounts compares the rows in memory, with none of the product's code.
func (w *world) naiveCounts() reconcile.Counts {
	counts := reconcile.Counts{Source: int64(len(w.rows[0])), Target: int64(len(w.rows[1]))}
	groups := map[string][2][]row{}
	for side, rows := range w.rows {
		for _, r := range rows {
			group := groups[w.key(r)]
			group[side] = append(group[side], r)
			groups[w.key(r)] = group
		}
	}
	for group := range maps.Values(groups) {
		left, right := int64(len(group[0])), int64(len(group[1]))
		if w.keyWidth > 0 && max(left, right) > 1 {
			counts.DuplicateKeys++
		}
		for _, r := range group[0] {
			if i := slices.IndexFunc(group[1], func(other row) bool { return slices.Equal(r, other) }); i >= 0 {
				group[1] = slices.Delete(group[1], i, i+1)
				counts.Equal, left, right = counts.Equal+1, left-1, right-1
			}
		}
		counts.Changed += min(left, right)
		counts.Missing += max(left-right, 0)
		counts.Extra += max(right-left, 0)
	}
	return counts
}

// load makes a table of one side's rows, and returns it with the key's names.
func (w *world) load(t *testing.T, db *dialecttest.DB, side int) (reconcile.Input, []string) {
	var f dialecttest.Fixture
	if w.unique[side] {
		f.Key = w.keyWidth
	}
	for i, sample := range w.samples {
		f.Columns = append(f.Columns,
			reconcile.Column{Name: fmt.Sprint("c", i), Type: sample.Type, Nullable: i >= f.Key})
	}
	for _, i := range w.Perm(len(w.rows[side])) {
		values := make([]value.Value, len(w.samples))
		for column, position := range w.rows[side][i] {
			if position != null {
				values[column] = w.samples[column].Value(position)
			}
		}
		f.Rows = append(f.Rows, value.Row(values...))
	}
	name, key := newName(), f.Names()[:w.keyWidth]
	db.Load(name, f)
	if f.Key < w.keyWidth {
		db.Exec(fmt.Sprintf("CREATE INDEX %s_i ON %[1]s (%s)", name, strings.Join(key, ", ")))
	}
	return input(t, db.URL, name), key
}

// listing spells all that a report shows of the rows.
func listing(t *testing.T, result *reconcile.PairResult) string {
	text := fmt.Sprintln(result.ChangedColumns)
	for finding, err := range result.Rows() {
		if err != nil {
			t.Fatal(err)
		}
		text += fmt.Sprintf("%s %v %.40q %.40q\n",
			finding.Status, finding.Changed, finding.Source.Values(nil), finding.Target.Values(nil))
	}
	return text
}

func TestRandomTablesAgainstANaiveComparison(t *testing.T) {
	eachPairing(t, usualPairings, func(t *testing.T, source, target *dialecttest.DB) {
		stream := uint64(slices.Index(usualPairings, pairing{source.Engine, target.Engine}))
		for n := range *trials {
			t.Run(fmt.Sprint("seed ", *seed+n), func(t *testing.T) {
				w := newWorld(*seed+n, stream)
				pair := reconcile.Pair{ChunkRows: 1 + w.IntN(12), Settle: time.Duration(w.IntN(2))}
				pair.Source, pair.Key = w.load(t, source.For(t), 0)
				pair.Target, _ = w.load(t, target.For(t), 1)
				var byScan string
				for _, pair.Strategy = range []reconcile.Strategy{reconcile.Scan, reconcile.Ranges, reconcile.Buckets} {
					result := run(t, pair, reconcile.Tuning{Workers: 1 + w.IntN(4), Memory: 1 << (12 + w.IntN(12))})
					inSQLite := source.Engine == dialecttest.SQLite || target.Engine == dialecttest.SQLite
					if refused(result) && (pair.Strategy == reconcile.Ranges || inSQLite) {
						continue
					}
					if want := w.naiveCounts(); result.Counts != want || result.Err != nil {
						t.Fatalf("by %s:\n got %+v, %v\nwant %+v", pair.Strategy, result.Counts, result.Err, want)
					}
					got := listing(t, result)
					byScan = cmp.Or(byScan, got)
					if got != byScan {
						t.Errorf("by %s:\n%s\nby scan:\n%s", pair.Strategy, got, byScan)
					}
				}
			})
		}
	})
}
