package files_test

import (
	"path/filepath"
	"testing"

	"github.com/reconcile/reconcile/dialects/files"
	"github.com/reconcile/reconcile/dialects/files/internal/filetest"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

func TestReadsWhatPythonWrites(t *testing.T) {
	folder := t.TempDir()
	filetest.RunPython(t, folder, "write_samples.py")
	for name, want := range map[string]string{
		"decimals.parquet": "a|b|c / number:-0.05|number:1234567890.1234|number:-5000000000000.0000000001 / " +
			"NULL|number:0.0000|number:-1.0000000000",
		"times.parquet": "ms|us|ns|day|clock / timestamp:2024-01-15T10:00:00.12|instant:2024-01-15T10:00:00.12Z|" +
			"timestamp:1969-12-31T23:59:59.999999999|date:0044-03-15 BC|time:10:00:00.12",
		"halves.parquet": "h / float32:1.5 / NULL / float32:-0.099975586",
		"int96.parquet": "at / timestamp:2024-01-15T10:00:00.12 / timestamp:0001-01-01T00:00:00 / " +
			"timestamp:9999-12-31T00:00:00",
		"scalars.parquet": "u32|u64|f|ok|s|none|id / " +
			"number:4294967295|number:18446744073709551615|float32:0.1|boolean:false||NULL|" +
			"uuid:00010203-0405-0607-0809-0a0b0c0d0e0f / NULL|NULL|NULL|boolean:true|NULL|NULL|NULL / " +
			"number:1|number:1|float32:-Infinity|NULL|NULL|NULL|NULL",
		"nested.parquet": `lists|items|pairs / ` +
			`json:[[1,null],[],null]|json:[{"a":1,"b":["x"]},null]|json:{"1":"a","2":null} / ` +
			`NULL|json:[{"a":null,"b":[]}]|json:{} / json:[]|NULL|NULL`,
		"frame.xlsx": "id|price|at|name / number:1|number:41.25|timestamp:2024-01-15T10:00:00.12|Größe / " +
			"number:2|NULL|NULL|a,b",
		"frame.csv":  "column_1|id|price|at|name / 0|1|41.25|2024-01-15 10:00:00.120|Größe / 1|2|NULL|NULL|a,b",
		"frame.xml":  "id|price|at|name / 1|41.25|2024-01-15 10:00:00.120000|Größe / 2|NULL|NULL|a,b",
		"frame.json": "id|price|at|name / number:1|number:41.25|2024-01-15T10:00:00.120|Größe / number:2|NULL|NULL|a,b",
	} {
		filetest.Expect(t, dataset.File{Path: filepath.Join(folder, name)}, want)
	}

	// A column of the Null type has no stored kind.
	scalars, err := files.Open(dataset.File{Path: filepath.Join(folder, "scalars.parquet")})
	if err != nil {
		t.Fatal(err)
	}
	input := reconcile.Input{Dataset: scalars}
	pairs := []reconcile.Pair{{Source: input, Target: input, Key: []string{"u32"}}}
	result := reconcile.Run(t.Context(), pairs, reconcile.Tuning{})
	result.Close()
	if result.Pairs[0].Counts.Equal != 3 {
		t.Errorf("got %+v", result.Pairs[0].Summary)
	}
}

func TestPythonReadsWhatIsWritten(t *testing.T) {
	columns := filetest.Columns("id", "the name", "price", "wide", "ratio", "ok", "day", "at", "doc")
	rows := []value.Cells{
		value.Row(value.Of(value.Number, "9007199254740993"), value.Of(value.Text, "=1+1, \"é\"\n<b>"),
			value.Of(value.Number, "-9.50"),
			value.Of(value.Number, "-5000000000000.0000000001"), value.Of(value.Float, "0.1"),
			value.Of(value.Bool, value.True),
			value.Of(value.Date, "2024-01-15"), value.Of(value.Timestamp, "2024-01-15 10:00:00.12"),
			value.Of(value.JSON, `{"a":1}`)),
		value.Row(value.Of(value.Number, "-2"), value.Value{}, value.Of(value.Number, "0.25"),
			value.Of(value.Number, "1"), value.Of(value.Float, "1e+300"), value.Of(value.Bool, value.False),
			value.Of(value.Date, "1899-01-01"), value.Of(value.Timestamp, "2024-01-15 10:00:00.120001"), value.Value{}),
	}
	var paths []string
	for _, extension := range extensions[:8] {
		paths = append(paths, filetest.MustCreate(t, extension, columns, rows).Path)
	}
	filetest.RunPython(t, t.TempDir(), "check_written.py", paths...)
}
