package undo

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// Script is the undo script of the pairs that write to one database. Whenever the process
// ends, the file holds whole transactions with the newest first, which is the order that constraints allow.
//
// Each version is made under a hidden name and then renamed. So that a long script need not be copied
// for every transaction, it gets blank padding at its start, and the version before last is reused as the next.
type Script struct {
	dir string

	mu sync.Mutex
	// current is the script, and spare an older version under a hidden name. Either has no path while there is none.
	current, spare version
}

// NewScript returns a journal that makes its file in a folder, once it has a transaction.
func NewScript(dir string) *Script { return &Script{dir: dir} }

// version is one version of an undo script.
type version struct {
	path string
	// padding is the number of blank bytes at its start, and size that of the script after them.
	padding, size int64
}

// paddedFrom is the size from which a script is padded.
const paddedFrom = 1 << 20

// Prepend returns the script's path once the transaction is on disk.
func (j *Script) Prepend(transaction []byte) (path string, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.current.path == "" {
		if err := os.MkdirAll(j.dir, 0o700); err != nil {
			return "", err
		}
		j.current, err = j.create(time.Now().UTC().Format("undo-20060102T150405Z-*.sql"), 0)
		if err != nil {
			return "", err
		}
	}
	size, padding := j.current.size+int64(len(transaction)), int64(0)
	if size >= paddedFrom {
		padding = size
	}
	return j.current.path, j.replace(transaction, padding)
}

// Close rewrites the script without its padding.
func (j *Script) Close() error {
	err := j.dropSpare()
	if err == nil && j.current.padding > 0 {
		err = errors.Join(j.replace(nil, 0), j.dropSpare())
	}
	return err
}

// replace gives the script a version that starts with a transaction. A version that has to be made anew gets so much
// padding.
func (j *Script) replace(transaction []byte, padding int64) (err error) {
	size := j.current.size + int64(len(transaction))
	if j.spare.padding+j.spare.size < size {
		if err := j.dropSpare(); err != nil {
			return err
		}
		j.spare, err = j.create("."+filepath.Base(j.current.path), padding+size)
		if err != nil {
			return err
		}
	}
	next, previous := j.spare, j.current
	if err := next.catchUp(transaction, previous); err != nil {
		return errors.Join(err, j.dropSpare())
	}
	// Where the file system has no links, every version is made anew.
	previous.path = filepath.Join(j.dir, "."+filepath.Base(j.current.path)+rand.Text())
	kept := previous.padding > 0 && os.Link(j.current.path, previous.path) == nil
	err = os.Rename(next.path, j.current.path)
	if err == nil {
		j.current.padding, j.current.size, j.spare = next.padding, next.size, version{}
		syncFolder(j.dir)
	}
	switch {
	case err != nil && kept:
		return errors.Join(err, j.dropSpare(), os.Remove(previous.path))
	case err != nil:
		return errors.Join(err, j.dropSpare())
	case kept:
		j.spare = previous
	}
	return nil
}

// create makes a file of blanks, under a name of the given pattern that no other file has.
func (j *Script) create(pattern string, padding int64) (version, error) {
	file, err := os.CreateTemp(j.dir, pattern)
	if err != nil {
		return version{}, err
	}
	line := append(bytes.Repeat([]byte{' '}, 64<<10), '\n')
	for left := padding; left > 0 && err == nil; left -= int64(len(line)) {
		_, err = file.Write(line[:min(left, int64(len(line)))])
	}
	err = errors.Join(err, file.Close())
	if err != nil {
		return version{}, errors.Join(err, os.Remove(file.Name()))
	}
	return version{path: file.Name(), padding: padding}, nil
}

func (j *Script) dropSpare() error {
	path := j.spare.path
	j.spare = version{}
	if path == "" {
		return nil
	}
	return os.Remove(path)
}

// catchUp writes into the padding a transaction, and after it those that only a newer version has.
func (f *version) catchUp(transaction []byte, newer version) error {
	from, err := os.Open(newer.path)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := os.OpenFile(f.path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	lag := newer.size - f.size
	added := lag + int64(len(transaction))
	f.padding, f.size = f.padding-added, f.size+added
	missing := io.MultiReader(bytes.NewReader(transaction), io.NewSectionReader(from, newer.padding, lag))
	_, err = io.Copy(io.NewOffsetWriter(to, f.padding), missing)
	return errors.Join(err, to.Sync(), to.Close())
}

// syncFolder makes a new name in the folder last, on the systems that allow it.
func syncFolder(dir string) {
	if folder, err := os.Open(dir); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
}
