package files

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// AtomicFile is a file that takes its name only once it is whole. Until then
// an older file of that name is untouched. (Of the libraries for this, renameio
// does not offer it on Windows, and atomicwriter cannot abandon a file.)
type AtomicFile struct {
	file *os.File
	// path is empty for a device or a pipe, which is written directly.
	path   string
	closed bool
}

// CreateAtomic starts a file. One that replaces another keeps its permissions, and any link to it.
func CreateAtomic(path string) (*AtomicFile, error) {
	old, err := os.Stat(path)
	replaces := err == nil
	if replaces && !old.Mode().IsRegular() {
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return nil, err
		}
		return &AtomicFile{file: file}, nil
	}
	mode := os.FileMode(0o666)
	if replaces {
		mode = old.Mode().Perm()
		path, err = filepath.EvalSymlinks(path)
		if err != nil {
			return nil, err
		}
	}
	temporary := filepath.Join(filepath.Dir(path), ".reconcile-"+rand.Text()+".tmp")
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, fmt.Errorf("create %s: %w", path, errors.Unwrap(err))
	}
	if replaces {
		_ = file.Chmod(mode) // Undoes the umask. If it fails, the file merely has fewer permissions.
	}
	return &AtomicFile{file: file, path: path}, nil
}

func (f *AtomicFile) Write(p []byte) (int, error) { return f.file.Write(p) }

// Commit puts the file on disk under its name.
func (f *AtomicFile) Commit() error {
	f.closed = true
	if f.path == "" {
		return f.file.Close()
	}
	err := cmp.Or(f.file.Sync(), f.file.Close())
	if err == nil {
		err = os.Rename(f.file.Name(), f.path)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("write %s: %w", f.path, errors.Unwrap(err)), os.Remove(f.file.Name()))
	}
	return nil
}

// Close discards the file unless it was committed.
func (f *AtomicFile) Close() error {
	if f.closed {
		return nil
	}
	f.closed = true
	if f.path == "" {
		return f.file.Close()
	}
	return errors.Join(f.file.Close(), os.Remove(f.file.Name()))
}
