package parquetfile_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/dialects/files"
	"github.com/reconcile/reconcile/dialects/files/internal/filetest"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

func TestParquetSpoolsInTheGivenFolder(t *testing.T) {
	absent := filepath.Join(t.TempDir(), "absent")
	_, err := files.Create(filepath.Join(t.TempDir(), "a.parquet"), absent, nil)
	if err == nil || !strings.Contains(err.Error(), absent) {
		t.Errorf("got %v, want an error that names %s", err, absent)
	}
}

func TestDecimalsPastTheNinthAreKept(t *testing.T) {
	for _, c := range []struct {
		written, want value.Value
	}{
		{
			value.Of(value.Timestamp, "2024-01-15 10:00:00.1234567891"),
			value.Of(value.Text, "2024-01-15T10:00:00.1234567891"),
		},
		{
			value.Of(value.Instant, "2024-01-15 10:00:00.000000000001"),
			value.Of(value.Text, "2024-01-15T10:00:00.000000000001Z"),
		},
		{value.Of(value.Time, "10:00:00.1234567891"), value.Of(value.Text, "10:00:00.1234567891")},
		// Trailing zeros lose nothing, so the column keeps its type.
		{
			value.Of(value.Timestamp, "2024-01-15 10:00:00.123456789000"),
			value.Of(value.Timestamp, "2024-01-15 10:00:00.123456789"),
		},
	} {
		columns := []dataset.Column{{Name: "at", Type: value.Type{Kind: c.written.Kind}}}
		file := filetest.MustCreate(t, "parquet", columns, []value.Cells{value.Row(c.written)})
		var got value.Value
		_, err := filetest.Scan(t, file, func(row value.Cells) error {
			got = slices.Clone(row).At(0)
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
		if got.Kind != c.want.Kind || string(got.Bytes) != string(c.want.Bytes) {
			t.Errorf("%s was read back as the %s %s, want the %s %s", c.written, got.Kind, got, c.want.Kind, c.want)
		}
	}
}
