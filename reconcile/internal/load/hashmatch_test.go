package load_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reconcile/reconcile/dialects/files"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/combine"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/fixture"
	"github.com/reconcile/reconcile/reconcile/value"
)

// sortedOnly is a file that hides its raw scan, so that all its records are sorted and joined.
type sortedOnly struct{ reconcile.Dataset }

// watched is a file that counts its ordinary scans.
type watched struct {
	reconcile.Dataset
	dataset.RawScanner
	scans *atomic.Int64
}

func (w watched) Scan(ctx context.Context, sel reconcile.Selection, sink reconcile.Sink) error {
	w.scans.Add(1)
	return w.Dataset.Scan(ctx, sel, sink)
}

// failsLast is a file that holds back an error until the other file has failed, or has had ample time to.
type failsLast struct{ reconcile.Dataset }

func (f failsLast) Scan(ctx context.Context, sel reconcile.Selection, sink reconcile.Sink) error {
	err := f.Dataset.Scan(ctx, sel, sink)
	if err != nil {
		select {
		case <-ctx.Done():
		case <-time.After(10 * time.Second):
		}
	}
	return err
}

// question returns, as text, all that one command says of two files.
type question func(reconcile.Pair, reconcile.Tuning) (string, error)

// askDiff asks for the summary, the columns and the rows of a diff.
func askDiff(t *testing.T) question {
	return func(pair reconcile.Pair, tuning reconcile.Tuning) (string, error) {
		result := reconcile.Run(t.Context(), []reconcile.Pair{pair}, tuning)
		defer result.Close()
		r := result.Pairs[0]
		if r.Err != nil {
			return "", r.Err
		}
		r.Seconds, r.LastFull = 0, time.Time{}
		summary, err := json.Marshal(r.Summary)
		if err != nil {
			t.Fatal(err)
		}
		text := fmt.Appendf(summary, "\n%+v", r.Columns)
		for f, err := range r.Rows() {
			if err != nil {
				t.Fatal(err)
			}
			text = fmt.Appendf(text, "\n%s %s>%s", f.Status, fixture.ShowRow(f.Source), fixture.ShowRow(f.Target))
		}
		return string(text), nil
	}
}

// askCompare asks for the records and the statistics of one mode of compare.
func askCompare(t *testing.T, mode combine.Mode) question {
	return func(pair reconcile.Pair, tuning reconcile.Tuning) (string, error) {
		op := combine.Operation{
			Mode:            mode,
			Key:             pair.Key,
			Rules:           pair.Rules,
			Inputs:          []reconcile.Input{pair.Source, pair.Target},
			SkipMissingKeys: true,
		}
		records, _, stats, err := fixture.Combine(t, op, tuning)
		return fmt.Sprintf("%s\n%+v", strings.Join(records, "\n"), stats), err
	}
}

// checkSameAnswer fails unless a pair gets the same answer, or the same error, as its copy that can only be sorted.
func checkSameAnswer(t *testing.T, ask question, pair, sorted reconcile.Pair, tuning reconcile.Tuning) {
	t.Helper()
	got, gotErr := ask(pair, tuning)
	want, wantErr := ask(sorted, tuning)
	if gotErr != nil && wantErr != nil && gotErr.Error() != wantErr.Error() {
		// Where both files have an error, either may be found first. Have the sort find the other file's.
		late := &sorted.Target
		if strings.Contains(wantErr.Error(), sorted.Source.Dataset.String()) {
			late = &sorted.Source
		}
		late.Dataset = failsLast{late.Dataset}
		tuning.Workers = 2
		want, wantErr = ask(sorted, tuning)
	}
	if got != want || fmt.Sprint(gotErr) != fmt.Sprint(wantErr) {
		t.Fatalf("hash matched: %v\n%.3000s\nsorted: %v\n%.3000s", gotErr, got, wantErr, want)
	}
}

// checkHashMatch compares what diff and compare say of two files with and without the hash match.
// It reports whether the hash match ran to its end, so that neither file needed an ordinary scan.
func checkHashMatch(
	t *testing.T, mode combine.Mode, tuning reconcile.Tuning, paths [2]string, pair reconcile.Pair,
) bool {
	t.Helper()
	sorted, scans := pair, &atomic.Int64{}
	for n, sides := range [][2]*reconcile.Input{{&pair.Source, &sorted.Source}, {&pair.Target, &sorted.Target}} {
		data, err := files.Open(reconcile.File{Path: paths[n]})
		if err != nil {
			t.Fatal(err)
		}
		sides[0].Dataset = watched{data, data.(dataset.RawScanner), scans}
		sides[1].Dataset = sortedOnly{data}
	}
	checkSameAnswer(t, askDiff(t), pair, sorted, tuning)
	checkSameAnswer(t, askCompare(t, mode), pair, sorted, tuning)
	return scans.Load() == 0
}

// checkHashMatchSomeWay is checkHashMatch with a mode and a tuning drawn at random.
func checkHashMatchSomeWay(t *testing.T, random *rand.Rand, paths [2]string, pair reconcile.Pair) bool {
	t.Helper()
	modes := []combine.Mode{combine.ModeAdded, combine.ModeRemoved, combine.ModeDiff, combine.ModeAnalyze}
	mode := modes[random.IntN(len(modes))]
	tuning := reconcile.Tuning{
		Memory:  []int64{0, 0, 20 << 10, 200 << 10}[random.IntN(4)],
		Workers: random.IntN(3),
		TempDir: t.TempDir(),
	}
	return checkHashMatch(t, mode, tuning, paths, pair)
}

// drifted returns two shuffled copies of some rows, of which each lacks a few, and has a few altered or repeated.
func drifted[Row any](random *rand.Rand, rows []Row, alter func(Row) Row) (sides [2][]Row) {
	repeats := random.IntN(6) == 0
	for n := range sides {
		for _, i := range random.Perm(len(rows)) {
			chance := random.IntN(20)
			switch {
			case chance == 0:
			case chance == 1:
				sides[n] = append(sides[n], alter(rows[i]))
			case chance == 2 && repeats:
				sides[n] = append(sides[n], rows[i], alter(rows[i]))
			case chance == 3 && repeats:
				sides[n] = append(sides[n], rows[i], rows[i])
			default:
				sides[n] = append(sides[n], rows[i])
			}
		}
	}
	return sides
}

func TestHashMatchChangesNoAnswerForCSV(t *testing.T) {
	// Each kind of column has a usual spelling, and rare ones that can change its type or its meaning.
	kinds := [][]string{
		{"7", "7.0", "007", "-7", "x", " 7", "", `""`, `"7"`},
		{"1.234", "1.5", `"1,5"`, `"1,234"`, "1.2340"},
		{"01/02/2024", "13/02/2024", "02/13/2024", "2024-02-01"},
		{"2024-01-15 10:00:00", "2024-01-15T10:00:00", "2024-01-15 10:00:00.1234567", "2024-01-15", "2024-02-30"},
		{
			"a",
			"A",
			`"a""b"`,
			"\"a\r\nb\"",
			`a"b`,
			"a\tb",
			strings.Repeat("long", 40),
			strings.Repeat("longer", 50_000),
			"a,b",
		},
	}
	matched := 0
	trials := trialCount(400)
	for seed := range trials {
		random, dir := rand.New(rand.NewPCG(uint64(seed), 0)), t.TempDir()
		columns := [][]string{kinds[random.IntN(len(kinds))], kinds[random.IntN(len(kinds))]}
		keyAt, oddKeys := random.IntN(3), random.IntN(4) == 0
		alter := func(row []string) []string {
			row = slices.Clone(row)
			i := random.IntN(3)
			if i < 2 {
				row[i] = columns[i][random.IntN(len(columns[i]))]
			} else if oddKeys {
				row[2] = []string{" " + row[2], "0" + row[2], "", "k", "K"}[random.IntN(5)]
			}
			return row
		}
		rows := make([][]string, 1+random.IntN(40))
		for i := range rows {
			rows[i] = []string{columns[0][0], columns[1][0], strconv.Itoa(i)}
			if random.IntN(20) == 0 {
				rows[i] = alter(rows[i])
			}
		}
		var paths [2]string
		for n, side := range drifted(random, rows, alter) {
			var lines []string
			for _, row := range slices.Insert(side, 0, []string{"x", "y", "k"}) {
				lines = append(lines, strings.Join(slices.Insert(slices.Clone(row[:2]), keyAt, row[2]), ","))
			}
			end := []string{"\n", "\r\n", "\r", "\n,,\n\n"}[random.IntN(4)]
			paths[n] = filepath.Join(dir, fmt.Sprint(n, ".csv"))
			if err := os.WriteFile(paths[n], []byte(strings.Join(lines, end)+end[:random.IntN(2)]), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		pair := reconcile.Pair{
			Key:   []string{"k", "x"}[:1+random.IntN(5)/4],
			Rules: []reconcile.Rule{{Column: "k", IgnoreCase: seed%2 == 0}},
		}
		if seed%5 == 0 {
			pair.Ignore = []string{"y"}
		}
		if checkHashMatchSomeWay(t, random, paths, pair) {
			matched++
		}
	}
	if matched < trials/3 {
		t.Errorf("only %d of %d trials were hash matched", matched, trials)
	}
}

func TestHashMatchChangesNoAnswerForParquet(t *testing.T) {
	kinds := []struct {
		value.Type
		spellings []string
	}{
		{value.Type{Kind: value.Number, IntegerBits: 32}, []string{"0", "-1", "2147483647"}},
		{
			value.Type{Kind: value.Number, Precision: 30, Scale: 2},
			[]string{"0", "-1.25", "1234567890123456789012345.67"},
		},
		{value.Type{Kind: value.Float}, []string{"0", "-0", "NaN", "1.5"}},
		{value.Type{Kind: value.Bool}, []string{"false", "true"}},
		{value.Type{Kind: value.Text}, []string{"", "a", "A", "ab", strings.Repeat("long", 70_000)}},
		{value.Type{Kind: value.Binary}, []string{"", "b", "\x00"}},
		{value.Type{Kind: value.Timestamp, Scale: 6}, []string{"1970-01-01 00:00:00", "1969-12-31 23:59:59.999999"}},
		{
			value.Type{Kind: value.UUID},
			[]string{"00000000-0000-0000-0000-000000000000", "123e4567-e89b-12d3-a456-426614174000"},
		},
	}
	matched := 0
	trials := trialCount(40)
	for seed := range trials {
		random, dir := rand.New(rand.NewPCG(uint64(seed), 1)), t.TempDir()
		columns := []reconcile.Column{{Name: "k", Type: value.Type{Kind: value.Number, IntegerBits: 64}}}
		for i, kind := range kinds {
			columns = append(columns, reconcile.Column{Name: fmt.Sprint("c", i), Type: kind.Type, Nullable: true})
		}
		alter := func(row []value.Value) []value.Value {
			row, i := slices.Clone(row), random.IntN(len(kinds))
			row[1+i] = value.Of(kinds[i].Kind, kinds[i].spellings[random.IntN(len(kinds[i].spellings))])
			if random.IntN(3) == 0 {
				row[1+i] = value.Value{}
			}
			return row
		}
		rows := make([][]value.Value, 20+random.IntN(300))
		for i := range rows {
			rows[i] = []value.Value{value.Of(value.Number, strconv.Itoa(i))}
			for _, kind := range kinds {
				rows[i] = append(rows[i], value.Of(kind.Kind, kind.spellings[0]))
			}
			rows[i] = alter(rows[i])
		}
		var paths [2]string
		for n, side := range drifted(random, rows, alter) {
			paths[n] = filepath.Join(dir, fmt.Sprint(n, ".parquet"))
			w, err := files.Create(paths[n], dir, columns)
			for i := 0; i < len(side) && err == nil; i++ {
				err = w.Write(value.Row(side[i]...))
			}
			if err != nil || w.Commit() != nil || w.Close() != nil {
				t.Fatal("cannot write the file: ", err)
			}
		}
		key := []string{"k", columns[1+seed%len(kinds)].Name}[:1+random.IntN(3)/2]
		if checkHashMatchSomeWay(t, random, paths, reconcile.Pair{Key: key}) {
			matched++
		}
	}
	if matched < trials/5 {
		t.Errorf("only %d of %d trials were hash matched", matched, trials)
	}
}

func TestASkippedRecordGivesNoColumnItsType(t *testing.T) {
	op := combine.Operation{
		Mode:            combine.ModeDiff,
		Key:             []string{"k"},
		SkipMissingKeys: true,
		Inputs: []reconcile.Input{
			fixture.TextFile(t, "a", "k,v|,total|1,29.90"), fixture.TextFile(t, "b", "k,v|1,29.9"),
		},
	}
	records, _, _, err := fixture.Combine(t, op, reconcile.Tuning{})
	if err != nil || len(records) > 0 {
		t.Errorf("got %q, %v", records, err)
	}
}

func TestHashMatchStopsWhereItDoesNotPay(t *testing.T) {
	const rows = 50_000
	for _, c := range []struct {
		name string
		// The target has so many rows from a key on, with one value.
		rows, first, value int
		matched            bool
	}{
		{"alike", rows, 10, 0, true},
		{"other keys", rows, rows, 0, false},
		{"other values", rows, 0, 1, false},
		{"far smaller", 10, 0, 0, false},
	} {
		var paths [2]string
		for n, file := range [][3]int{{rows, 0, 0}, {c.rows, c.first, c.value}} {
			text := []byte("k,v\n")
			for i := range file[0] {
				text = fmt.Appendf(text, "%d,%d\n", 1_000_000+file[1]+i, file[2])
			}
			paths[n] = filepath.Join(t.TempDir(), "data.csv")
			if err := os.WriteFile(paths[n], text, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		pair := reconcile.Pair{Key: []string{"k"}, Limit: 5}
		got := checkHashMatch(t, combine.ModeRemoved, reconcile.Tuning{}, paths, pair)
		if got != c.matched {
			t.Errorf("%s: hash matched is %t, want %t", c.name, got, c.matched)
		}
	}
}

// trialCount returns the usual number of random trials, or a quarter of it under the flag -short.
func trialCount(usual int) int {
	if testing.Short() {
		return usual / 4
	}
	return usual
}
