package files_test

import (
	"testing"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/dialects/files"
	"github.com/reconcile/reconcile/dialects/files/internal/filetest"
	"github.com/reconcile/reconcile/reconcile/dataset"
)

var extensions = []string{"csv", "tsv", "json", "jsonl", "parquet", "xlsx", "xml", "csv.gz", "ndjson.gz", "xml.gz"}

func TestConformance(t *testing.T) {
	for _, extension := range extensions {
		t.Run(extension, func(t *testing.T) {
			open := func(t *testing.T, f dialecttest.Fixture) dataset.Dataset {
				dataset, err := files.Open(filetest.MustCreate(t, extension, f.Columns, f.Rows))
				if err != nil {
					t.Fatal(err)
				}
				return dataset
			}
			dialecttest.ConformReading(t, dialecttest.Subject{Open: open})
		})
	}
}
