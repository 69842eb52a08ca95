package files_test

import (
	"errors"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/reconcile/reconcile/dialects/files"
	"github.com/reconcile/reconcile/dialects/files/internal/filetest"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// generators draws values of each kind, with the awkward ones well represented.
var generators = map[value.Kind]*rapid.Generator[string]{
	value.Text: rapid.OneOf(rapid.StringMatching(`( |,|;|"|\t|\r|\n|\||=|<|&|_x0041_|a|b|1|é|😀|sep=|# ){0,5}`),
		rapid.StringMatching(`[\x00-\x1f\x{FFFE}]`)),
	value.Binary: rapid.StringMatching(`[\x00-\x7f]{0,4}`),
	value.Bool:   rapid.SampledFrom([]string{value.True, value.False}),
	value.Number: rapid.OneOf(rapid.StringMatching(`-?(0|[1-9]\d{0,45})(\.\d{1,45})?`),
		rapid.StringMatching(`-?[1-9]e-?[1-9]\d{0,2}|NaN|-?Infinity|-?922337203685477580[789]`)),
	value.Float: rapid.Map(rapid.Float64(), func(f float64) string { return string(value.AppendFloat(nil, f, 64)) }),
	value.Float32: rapid.Map(rapid.Float32(), func(f float32) string {
		return string(value.AppendFloat(nil, float64(f), 32))
	}),
	value.Date: rapid.OneOf(dated(value.Date),
		rapid.SampledFrom([]string{"infinity", "0000-00-00", "0044-03-15 BC"})),
	value.Timestamp: dated(value.Timestamp),
	value.Instant:   dated(value.Instant),
	value.Time:      rapid.StringMatching(`-?[0-3]\d:[0-5]\d:[0-5]\d(\.\d{1,9})?`),
	value.JSON:      rapid.SampledFrom([]string{`{"a": [1.10, null, "é"]}`, "[]", "9007199254740993"}),
}

func dated(kind value.Kind) *rapid.Generator[string] {
	return rapid.Custom(func(t *rapid.T) string {
		unit := rapid.SampledFrom([]time.Duration{time.Second, time.Millisecond, time.Microsecond, 1}).Draw(t, "unit")
		at := time.Unix(rapid.Int64Range(-6e10, 25e10).Draw(t, "seconds"),
			rapid.Int64Range(0, 1e9-1).Draw(t, "nanoseconds"))
		return string(value.AppendTime(nil, at.UTC().Truncate(unit), kind))
	})
}

// drawTable draws a few rows, with one kind in each column and no NULL in the first.
func drawTable(r *rapid.T) ([]dataset.Column, []value.Cells) {
	kinds := slices.Sorted(maps.Keys(generators))
	name := rapid.StringMatching(`[ab1é<:;,"]( |_x0041_)?[ab;]`)
	columns := filetest.Columns(rapid.SliceOfNDistinct(name, 1, 4, rapid.ID).Draw(r, "names")...)
	rows := make([]value.Cells, rapid.IntRange(1, 4).Draw(r, "rows"))
	for i := range columns {
		kind := rapid.SampledFrom(kinds).Draw(r, "kind")
		columns[i].Type.Kind = kind
		for j := range rows {
			if i > 0 && rapid.IntRange(0, 3).Draw(r, "null") == 0 {
				rows[j] = rows[j].Append(value.Null, nil)
			} else {
				rows[j] = rows[j].AppendString(kind, generators[kind].Draw(r, "value"))
			}
		}
	}
	return columns, rows
}

func checkRoundTrip(t *testing.T, r *rapid.T, extension string, columns []dataset.Column, rows []value.Cells) {
	file, err := filetest.Create(t, extension, columns, rows)
	if extension == "xml" && err != nil && strings.Contains(err.Error(), "control character") {
		return
	}
	var got []value.Cells
	var schema dataset.Schema
	if err == nil {
		schema, err = filetest.Scan(t, file, func(row value.Cells) error {
			got = append(got, slices.Clone(row))
			return nil
		})
	}
	same := func(a, b value.Cells) bool {
		for i, column := range columns {
			if !column.Type.Domain().Equal(a.At(i), b.At(i), new([]byte)) {
				r.Logf("wrote %q, read %q", a.At(i), b.At(i))
				return false
			}
		}
		return true
	}
	if err != nil || !slices.Equal(dataset.ColumnNames(schema.Columns), dataset.ColumnNames(columns)) ||
		!slices.EqualFunc(rows, got, same) {
		r.Fatalf("read %d rows of %q, %v", len(got), dataset.ColumnNames(schema.Columns), err)
	}
}

func TestWrittenFilesReadBackEqual(t *testing.T) {
	seed := flag.Lookup("rapid.seed").Value
	if seed.String() == "0" {
		_ = seed.Set("1")
	}
	for _, extension := range extensions[:7] {
		t.Run(extension, func(t *testing.T) {
			rapid.Check(t, func(r *rapid.T) {
				columns, rows := drawTable(r)
				checkRoundTrip(t, r, extension, columns, rows)
			})
		})
	}
}

func TestStoredKinds(t *testing.T) {
	for _, c := range []struct {
		extension string
		rows      []value.Cells
		want      string
	}{
		{"parquet", filetest.Column(value.Number, "1", "-2.50", "1e3"), "number:1.00 / number:-2.50 / number:1000.00"},
		{"parquet", filetest.Column(value.Number, "18446744073709551615"), "number:18446744073709551615"},
		{"parquet", filetest.Column(value.Number, "1e300", "NaN"), "float:1e+300 / float:NaN"},
		{"parquet", append(filetest.Column(value.Number, "9007199254740993"),
			filetest.Column(value.Float, "0.5")...), "9007199254740993 / 0.5"},
		{"parquet", append(filetest.Column(value.Number, "1"), filetest.Column(value.Text, "a")...), "1 / a"},
		{"parquet", append(filetest.Column(value.Date, "2024-01-15"),
			filetest.Column(value.Timestamp, "1969-12-31 23:59:59.999999999")...),
			"timestamp:2024-01-15T00:00:00 / timestamp:1969-12-31T23:59:59.999999999"},
		{"xlsx", filetest.Column(value.Number, "123456789012345", "1234567890123456"),
			"number:123456789012345 / 1234567890123456"},
		{"xlsx", filetest.Column(value.Timestamp, "2024-01-15 10:00:00.123", "2024-01-15 10:00:00.1234"),
			"timestamp:2024-01-15T10:00:00.123 / 2024-01-15T10:00:00.1234"},
		{"csv", slices.Concat(filetest.Column(value.Null, ""), filetest.Column(value.Text, "v", "a;b", "\xff")),
			`NULL / v / a;b / \xff`},
	} {
		filetest.Expect(t, filetest.MustCreate(t, c.extension, filetest.Columns("v"), c.rows), "v / "+c.want)
	}
}

func TestWritersRefuseWhatWouldBeLost(t *testing.T) {
	for _, c := range []struct {
		extension string
		rows      []value.Cells
		want      string
	}{
		{"xlsx", filetest.Column(value.Text, strings.Repeat("😀", 16384)), "more than 32767 characters"},
		{"xlsx", slices.Repeat(filetest.Column(value.Bool, value.True), 1<<20),
			"record 1048576: a sheet cannot have more than"},
		{"xml", filetest.Column(value.Text, "a\x00"), `column "v" holds the control character U+0000`},
	} {
		file, err := filetest.Create(t, c.extension, filetest.Columns("v"), c.rows)
		left, _ := os.ReadDir(filepath.Dir(file.Path))
		if err == nil || !strings.Contains(err.Error(), c.want) || len(left) > 0 {
			t.Errorf("%s: got %v and left %v, want %q and no file", c.extension, err, left, c.want)
		}
	}
}

func TestRowOfNullsIsWritten(t *testing.T) {
	rows := []value.Cells{value.Row(value.Value{}, value.Value{})}
	filetest.MustCreate(t, "xlsx", filetest.Columns("a", "b"), rows)
	got, err := os.ReadFile(filetest.MustCreate(t, "csv", filetest.Columns("a", "b"), rows).Path)
	if string(got) != "a,b\n,\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAtomicFile(t *testing.T) {
	path := filetest.Save(t, "report.txt", "old").Path
	for _, want := range []string{"old", "new"} {
		f, err := files.CreateAtomic(path)
		if err != nil {
			t.Fatal(err)
		}
		_, err = f.Write([]byte("new"))
		if want == "new" {
			err = errors.Join(err, f.Commit())
		}
		err = errors.Join(err, f.Close())
		got, _ := os.ReadFile(path)
		left, _ := os.ReadDir(filepath.Dir(path))
		if err != nil || string(got) != want || len(left) != 1 {
			t.Errorf("got %q, %v and the files %v; want %q", got, err, left, want)
		}
	}
	info, err := os.Stat(path)
	if err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file did not stay private: %v, %v", info, err)
	}
}
