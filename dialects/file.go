package dialects

import (
	"github.com/reconcile/reconcile/dialects/files"
	"github.com/reconcile/reconcile/reconcile"
)

// OpenFile returns a data file as a dataset. Its extension gives the format.
func OpenFile(file reconcile.File) (reconcile.Dataset, error) {
	return files.Open(file)
}

// CreateFile returns a writer for a data file, which appears only on Commit.
func CreateFile(path, tempDir string, columns []reconcile.Column) (reconcile.RowWriter, error) {
	return files.Create(path, tempDir, columns)
}
