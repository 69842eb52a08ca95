package combine_test

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/combine"
	"github.com/reconcile/reconcile/reconcile/internal/fixture"
	"github.com/reconcile/reconcile/reconcile/value"
)

// plainRecord is a key and three small numbers, of which 0 is NULL.
type plainRecord [4]int

var plainFields = []string{"k", "x", "y", "z"}

func (r plainRecord) String() string {
	return fmt.Sprintf("%d,%s,%s,%s", r[0], plainValue(r[1]), plainValue(r[2]), plainValue(r[3]))
}

func plainValue(n int) string {
	if n == 0 {
		return "null"
	}
	return strconv.Itoa(n)
}

// randomDataset saves records as CSV or JSON.
func randomDataset(
	t *testing.T,
	random *rand.Rand,
	name string,
	keys int,
	repeats bool,
) (reconcile.Input, []plainRecord) {
	var records []plainRecord
	for _, key := range random.Perm(keys)[:random.IntN(keys+1)] {
		if repeats {
			key = random.IntN(keys)
		}
		records = append(records, plainRecord{key - 3, random.IntN(3), random.IntN(2), random.IntN(4)})
	}
	lines, asJSON := []string{strings.Join(plainFields, ",")}, len(records) > 0 && random.IntN(2) == 0
	for _, r := range records {
		if asJSON {
			x, y, z := plainValue(r[1]), plainValue(r[2]), plainValue(r[3])
			lines = append(lines, fmt.Sprintf(`{"k":%d,"x":%s,"y":%s,"z":%s}`, r[0], x, y, z))
		} else {
			lines = append(lines, strings.ReplaceAll(r.String(), "null", ""))
		}
	}
	if asJSON {
		return fixture.TextFile(t, name, "["+strings.Join(lines[1:], ",")+"]"), records
	}
	return fixture.TextFile(t, name, strings.Join(lines, "|")), records
}

// groupByKey returns, for each key, every dataset's records of that key.
func groupByKey(datasets [][]plainRecord) map[int][][]plainRecord {
	byKey := map[int][][]plainRecord{}
	for n, dataset := range datasets {
		for _, r := range dataset {
			if byKey[r[0]] == nil {
				byKey[r[0]] = make([][]plainRecord, len(datasets))
			}
			byKey[r[0]][n] = append(byKey[r[0]][n], r)
		}
	}
	return byKey
}

// naively gives what [fixture.Combine] should, with everything in maps.
func naively(op combine.Operation, datasets [][]plainRecord) (records, conflicts []string) {
	byKey := groupByKey(datasets)
	add := func(format string, args ...any) { records = append(records, fmt.Sprintf(format, args...)) }
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		groups := byKey[key]
		a, b := groups[0], groups[1]
		inAll := !slices.ContainsFunc(groups, func(g []plainRecord) bool { return g == nil })
		mode := op.Mode
		switch {
		case mode == combine.ModeUnion, mode == combine.ModeIntersect && inAll,
			mode == combine.ModeAdded && a == nil, mode == combine.ModeRemoved && b == nil:
			add("%s", slices.Concat(groups...)[0])
		case mode == combine.ModeDiff && !slices.Equal(a, b):
			for _, r := range a {
				add(`%s,"left_only"`, r)
			}
			for _, r := range b {
				add(`%s,"right_only"`, r)
			}
		case mode == combine.ModeAnalyze && a == nil:
			add(`%d,"Added",null,null,null,"added"`, key)
		case mode == combine.ModeAnalyze && b == nil:
			add(`%d,"Removed",null,null,null,"removed"`, key)
		case mode == combine.ModeAnalyze:
			records = append(records, analyzeNaively(a[0], b[0])...)
		case mode == combine.ModeMerge && (inAll || !op.RequireAll):
			merged, disputed := mergeNaively(op, groups)
			records, conflicts = append(records, merged.String()), append(conflicts, disputed...)
		}
	}
	return records, conflicts
}

// analyzeNaively gives a line for each field in which two records of one key differ.
func analyzeNaively(before, after plainRecord) (lines []string) {
	for i, field := range plainFields {
		kind := "modified"
		switch {
		case before[i] == after[i]:
			continue
		case before[i] == 0:
			kind = "added"
		case after[i] == 0:
			kind = "removed"
		}
		from, to := plainValue(before[i]), plainValue(after[i])
		lines = append(lines, fmt.Sprintf(`%d,"Modified",%q,%s,%s,%q`, before[0], field, from, to, kind))
	}
	return lines
}

func mergeNaively(op combine.Operation, groups [][]plainRecord) (merged plainRecord, conflicts []string) {
	if op.PreferLast {
		slices.Reverse(groups)
	}
	ranked := slices.Concat(groups...)
	if op.Newest != "" {
		slices.SortStableFunc(ranked, func(a, b plainRecord) int { return cmp.Compare(b[3], a[3]) })
	}
	merged[0] = ranked[0][0]
	for i := 1; i < len(merged); i++ {
		var offers []int
		for _, r := range ranked {
			if r[i] != 0 {
				offers, merged[i] = append(offers, r[i]), cmp.Or(merged[i], r[i])
			}
		}
		if len(offers) > 0 && slices.Min(offers) != slices.Max(offers) {
			conflicts = append(conflicts, fmt.Sprint(merged[0], " ", plainFields[i], " ", merged[i], " ", len(offers)))
		}
	}
	return merged, conflicts
}

func TestModesAgreeWithANaiveVersion(t *testing.T) {
	modes := []combine.Mode{
		combine.ModeAdded, combine.ModeRemoved, combine.ModeDiff, combine.ModeAnalyze,
		combine.ModeIntersect, combine.ModeUnion, combine.ModeMerge, combine.ModeMerge,
	}
	for seed := range 240 {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		op := combine.Operation{Mode: modes[seed%len(modes)], Key: []string{"k"}}
		count, keys, tuning := 2, 1+random.IntN(12), reconcile.Tuning{}
		if seed%len(modes) >= 4 {
			count += random.IntN(3)
		}
		if seed%3 == 0 {
			keys, tuning = 1000, reconcile.Tuning{Memory: 1, TempDir: t.TempDir()}
		}
		if op.Mode == combine.ModeMerge {
			op.PreferLast = random.IntN(2) == 0
			op.RequireAll = random.IntN(3) == 0
			op.Newest = []string{"", "z"}[random.IntN(2)]
		}
		var datasets [][]plainRecord
		for n := range count {
			repeats := seed%len(modes) >= 5 && random.IntN(2) == 0
			in, records := randomDataset(t, random, fmt.Sprint("d", n), keys, repeats)
			op.Inputs, datasets = append(op.Inputs, in), append(datasets, records)
		}
		records, conflicts, stats, err := fixture.Combine(t, op, tuning)
		wantRecords, wantConflicts := naively(op, datasets)
		if err != nil || !slices.Equal(records, wantRecords) || !slices.Equal(conflicts, wantConflicts) {
			t.Fatalf("seed %d, %s: %v\ngot  %.9q %.9q\nwant %.9q %.9q",
				seed, op.Mode, err, records, conflicts, wantRecords, wantConflicts)
		}
		if stats.Records != int64(len(records)) || stats.RecordsBySource["d1"] != int64(len(datasets[1])) {
			t.Fatalf("seed %d, %s: stats %+v", seed, op.Mode, stats)
		}
	}
}

func TestMergeOfAKeyWithManyRecords(t *testing.T) {
	lines := []string{"k,age,x,y"}
	for i := range 5000 {
		lines = append(lines, fmt.Sprintf("1,%d,same,", i%2500))
	}
	lines[700], lines[4000] = "1,9,other,older", "1,10,,newer"
	op := combine.Operation{Mode: combine.ModeMerge, Key: []string{"k"}, Newest: "age", Fields: []string{"x", "y"}}
	op.Inputs = []reconcile.Input{fixture.TextFile(t, "a", strings.Join(lines, "|")), fixture.TextFile(t, "b", "k")}
	records, conflicts, _, err := fixture.Combine(t, op, reconcile.Tuning{})
	if err != nil || !slices.Equal(records, []string{`1,"same","newer"`}) || len(conflicts) != 2 {
		t.Errorf("got %q, conflicts %q, %v", records, conflicts, err)
	}
}

func TestARepeatedKeyNamesItsLineButNotItsValue(t *testing.T) {
	op := combine.Operation{Mode: combine.ModeAdded, Key: []string{"k"}}
	op.Inputs = []reconcile.Input{fixture.TextFile(t, "a", "k|ada|bob|ada"), fixture.TextFile(t, "b", "k|x")}
	for mask, want := range map[bool]string{false: "k=ada", true: "k=***"} {
		op.Rules = []reconcile.Rule{{Column: "k", Mask: mask}}
		_, _, _, err := fixture.Combine(t, op, reconcile.Tuning{})
		var repeated *combine.RepeatedKeyError
		if !errors.As(err, &repeated) || repeated.Key != want || !strings.Contains(err.Error(), "a.csv: line 4") ||
			strings.Contains(err.Error(), "ada") {
			t.Errorf("got %v with %+v, want line 4 and %s", err, repeated, want)
		}
	}
}

func TestMakingRecordsAllocatesNothingPerRow(t *testing.T) {
	const rows = 20_000
	var inputs []reconcile.Input
	for n := range 2 {
		lines := []string{"k,name,price,day"}
		for i := range rows {
			lines = append(lines, fmt.Sprintf("%d,name %d,%d.50,01/%d/2024", i+n*100, i, i, 13+n))
		}
		inputs = append(inputs, fixture.TextFile(t, "d", strings.Join(lines, "|")))
	}
	for _, mode := range []combine.Mode{combine.ModeDiff, combine.ModeAnalyze, combine.ModeUnion, combine.ModeMerge} {
		allocations := testing.AllocsPerRun(1, func() {
			op := combine.Operation{Mode: mode, Key: []string{"k"}, Inputs: inputs}
			c, err := combine.Read(t.Context(), op, reconcile.Tuning{})
			if err != nil {
				t.Fatal(err)
			}
			defer c.Close()
			dropRecord := func(value.Cells) error { return nil }
			dropConflict := func(combine.Conflict) error { return nil }
			if _, err := c.Each(t.Context(), dropRecord, dropConflict); err != nil {
				t.Fatal(err)
			}
		})
		if allocations > rows/5 {
			t.Errorf("%s made %v allocations for %d rows", mode, allocations, rows)
		}
	}
}
