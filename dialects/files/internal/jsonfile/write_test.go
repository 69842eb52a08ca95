package jsonfile_test

import (
	"testing"

	"github.com/reconcile/reconcile/dialects/files"
	"github.com/reconcile/reconcile/dialects/files/internal/filetest"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/value"
)

func TestJSONScalarsReadBackBesideAJSONColumn(t *testing.T) {
	rows := append(filetest.Column(value.JSON, `"a"`, `""`, `"12"`, "12", `"true"`, `"null"`, "null", `"{}"`,
		`"\"a\""`, `"\\x00"`), filetest.Column(value.Null, "")...)
	open := func(extension string) reconcile.Input {
		dataset, err := files.Open(filetest.MustCreate(t, extension, filetest.Columns("v"), rows))
		if err != nil {
			t.Fatal(err)
		}
		return reconcile.Input{Dataset: dataset}
	}
	for _, extension := range []string{"json", "jsonl"} {
		pairs := []reconcile.Pair{{Source: open("parquet"), Target: open(extension)}}
		result := reconcile.Run(t.Context(), pairs, reconcile.Tuning{})
		defer result.Close()
		pair := result.Pairs[0]
		if pair.Err != nil || pair.Counts.Equal != int64(len(rows)) {
			t.Errorf("%s: %+v, %v", extension, pair.Counts, pair.Err)
		}
	}
}
