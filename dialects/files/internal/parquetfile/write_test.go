package parquetfile_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/dialects/files"
)

func TestParquetSpoolsInTheGivenFolder(t *testing.T) {
	absent := filepath.Join(t.TempDir(), "absent")
	_, err := files.Create(filepath.Join(t.TempDir(), "a.parquet"), absent, nil)
	if err == nil || !strings.Contains(err.Error(), absent) {
		t.Errorf("got %v, want an error that names %s", err, absent)
	}
}
