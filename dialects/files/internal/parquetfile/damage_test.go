package parquetfile_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/dialects/files"
	"github.com/reconcile/reconcile/dialects/files/internal/filetest"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// readBothWays reads all of a file as rows and then as raw records. It returns the first reading's error.
func readBothWays(t *testing.T, file dataset.File) error {
	t.Helper()
	schema, scanErr := filetest.Scan(t, file, filetest.Discard)
	data, err := files.Open(file)
	if err != nil || len(schema.Columns) == 0 {
		return scanErr
	}
	selection := dataset.Selection{Columns: dataset.ColumnNames(schema.Columns), Key: []int{0}}
	raw := data.(dataset.RawScanner).RawScan(t.Context(), selection)
	if raw != nil {
		decode := raw.NewDecoder()
		_ = raw.Scan(t.Context(), func(_ value.Cells, record []byte) error {
			decode(record)
			return nil
		})
	}
	return scanErr
}

// The reader recovers from no panic of its own, so it must check whatever the library gives it before indexing by it.
func TestDamagedParquetNeverPanics(t *testing.T) {
	folder := t.TempDir()
	filetest.RunPython(t, folder, "write_unchecked.py")
	for _, name := range []string{"flat.parquet", "nested.parquet"} {
		file := dataset.File{Path: filepath.Join(folder, name)}
		content, reported := filetest.Content(t, file), 0
		for at := range len(content) - len("sizePAR1") {
			for _, bit := range []byte{0x01, 0x02, 0x08} {
				damaged := bytes.Clone(content)
				damaged[at] ^= bit
				if err := os.WriteFile(file.Path, damaged, 0o600); err != nil {
					t.Fatal(err)
				}
				if strings.Contains(fmt.Sprint(readBothWays(t, file)), "damaged Parquet file") {
					reported++
				}
			}
		}
		if reported == 0 {
			t.Errorf("%s: no damage was reported as such", name)
		}
	}
}
