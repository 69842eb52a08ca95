package statedir

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/reconcile/reconcile/reconcile/report"
)

// Folder is the state folder, as one run of a job may use it.
type Folder struct {
	// Nothing is kept if Dir or Job is empty. Member is set for one member of a job with for_each.
	Dir, Job, Member string
	// CreateFile creates a file that replaces path when it is committed.
	CreateFile func(path string) (report.File, error)
	// ReadOnly is set for a run that leaves the job's files as they are.
	ReadOnly bool
}

// path returns the file for a name in a subfolder, or "" if nothing is kept. The name is hashed, since it may hold
// characters that a file's name cannot.
func (f Folder) path(subfolder, name string) string {
	if f.Dir == "" || f.Job == "" {
		return ""
	}
	return filepath.Join(f.Dir, subfolder, fmt.Sprintf("%.8x.json", sha256.Sum256([]byte(name))))
}

// save replaces a file at once, and for its owner alone, since it may hold keys. A nil document removes it.
func (f Folder) save(path string, document []byte) error {
	if document == nil {
		if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o600)); err != nil {
			return err
		}
	}
	file, err := f.CreateFile(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.Write(document); err != nil {
		return err
	}
	return file.Commit()
}
