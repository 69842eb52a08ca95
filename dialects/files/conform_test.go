package files_test

import (
	"path/filepath"
	"testing"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/dialects/files"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/value"
)

var extensions = []string{"csv", "tsv", "json", "jsonl", "parquet", "xlsx", "xml", "csv.gz", "ndjson.gz", "xml.gz"}

// create writes rows to a file in a new folder.
func create(t testing.TB, extension string, columns []reconcile.Column, rows []value.Cells) (reconcile.File, error) {
	t.Helper()
	file := reconcile.File{Path: filepath.Join(t.TempDir(), "data."+extension)}
	w, err := files.Create(file.Path, "", columns)
	if err != nil {
		return file, err
	}
	defer w.Close()
	for _, row := range rows {
		if err := w.Write(row); err != nil {
			return file, err
		}
	}
	return file, w.Commit()
}

func mustCreate(t testing.TB, extension string, columns []reconcile.Column, rows []value.Cells) reconcile.File {
	t.Helper()
	file, err := create(t, extension, columns, rows)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestConformance(t *testing.T) {
	for _, extension := range extensions {
		t.Run(extension, func(t *testing.T) {
			dialecttest.ConformReading(t, dialecttest.Subject{Open: func(t *testing.T, f dialecttest.Fixture) reconcile.Dataset {
				dataset, err := files.Open(mustCreate(t, extension, f.Columns, f.Rows))
				if err != nil {
					t.Fatal(err)
				}
				return dataset
			}})
		})
	}
}
