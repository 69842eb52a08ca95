package dialects

import (
	"github.com/reconcile/reconcile/dialects/files"
	"github.com/reconcile/reconcile/reconcile/dataset"
)

// OpenFile returns a data file as a dataset. Its extension gives the format.
func OpenFile(file dataset.File) (dataset.Dataset, error) {
	return files.Open(file)
}

// CreateFile returns a writer for a data file, which appears only on Commit.
func CreateFile(path, tempDir string, columns []dataset.Column) (dataset.RowWriter, error) {
	return files.Create(path, tempDir, columns)
}
