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

// Script is the undo script of the pairs that write to one database. Whenever the process ends, even by a crash, the
// file holds whole transactions with the newest first, which is the order that constraints allow.
//
// Each version of the file is written under a hidden name and then renamed into place. Copying a long script for
// every transaction would be slow, so a long script gets blank padding at its start, and the previous version is
// kept as a spare: the next version is made by writing the transactions that the spare lacks into its padding.
type Script struct {
	dir string

	mu sync.Mutex
	// current is the script, and spare an older version under a hidden name. Either has no path while there is none.
	current, spare version
}

// NewScript returns an empty script. Its file, and the folder dir, are created with the first transaction.
func NewScript(dir string) *Script { return &Script{dir: dir} }

// version is one version of an undo script.
type version struct {
	path string
	// padding is the number of blank bytes at its start, and size that of the script after them.
	padding, size int64
}

// paddedFrom is the size from which a script is padded.
const paddedFrom = 1 << 20

// Prepend puts a transaction at the start of the script, and returns the script's path once that is on disk. It is
// safe for concurrent use.
func (s *Script) Prepend(transaction []byte) (path string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current.path == "" {
		if err := os.MkdirAll(s.dir, 0o700); err != nil {
			return "", err
		}
		s.current, err = s.create(time.Now().UTC().Format("undo-20060102T150405Z-*.sql"), 0)
		if err != nil {
			return "", err
		}
	}
	size, padding := s.current.size+int64(len(transaction)), int64(0)
	if size >= paddedFrom {
		padding = size
	}
	return s.current.path, s.replace(transaction, padding)
}

// Close removes the spare, and rewrites the script without its padding. It must follow the last Prepend.
func (s *Script) Close() error {
	err := s.dropSpare()
	if err == nil && s.current.padding > 0 {
		err = errors.Join(s.replace(nil, 0), s.dropSpare())
	}
	return err
}

// replace installs a version of the script that starts with transaction. If the spare has no room for it, a new file
// is made with padding bytes to spare.
func (s *Script) replace(transaction []byte, padding int64) (err error) {
	size := s.current.size + int64(len(transaction))
	if s.spare.padding+s.spare.size < size {
		if err := s.dropSpare(); err != nil {
			return err
		}
		s.spare, err = s.create("."+filepath.Base(s.current.path), padding)
		if err != nil {
			return err
		}
		s.spare.padding += size // That part needs no blanks, as it is written next.
	}
	next, previous := s.spare, s.current
	if err := next.catchUp(transaction, previous); err != nil {
		return errors.Join(err, s.dropSpare())
	}
	// A hard link keeps the outgoing version as the next spare. Without links, every version is a new file.
	previous.path = filepath.Join(s.dir, "."+filepath.Base(s.current.path)+rand.Text())
	kept := previous.padding > 0 && os.Link(s.current.path, previous.path) == nil
	err = os.Rename(next.path, s.current.path)
	if err == nil {
		s.current.padding, s.current.size, s.spare = next.padding, next.size, version{}
		syncFolder(s.dir)
	}
	switch {
	case err != nil && kept:
		return errors.Join(err, s.dropSpare(), os.Remove(previous.path))
	case err != nil:
		return errors.Join(err, s.dropSpare())
	case kept:
		s.spare = previous
	}
	return nil
}

// create makes a file of blanks, under a name of the given pattern that no other file has.
func (s *Script) create(pattern string, padding int64) (version, error) {
	file, err := os.CreateTemp(s.dir, pattern)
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

func (s *Script) dropSpare() error {
	path := s.spare.path
	s.spare = version{}
	if path == "" {
		return nil
	}
	return os.Remove(path)
}

// catchUp writes, at the end of v's padding, a transaction followed by those that newer has and v lacks.
func (v *version) catchUp(transaction []byte, newer version) error {
	from, err := os.Open(newer.path)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := os.OpenFile(v.path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	lag := newer.size - v.size
	added := lag + int64(len(transaction))
	v.padding, v.size = v.padding-added, v.size+added
	missing := io.MultiReader(bytes.NewReader(transaction), io.NewSectionReader(from, newer.padding, lag))
	_, err = io.Copy(io.NewOffsetWriter(to, v.padding), missing)
	return errors.Join(err, to.Sync(), to.Close())
}

// syncFolder makes a rename in the folder durable, on the systems that allow it.
func syncFolder(dir string) {
	folder, err := os.Open(dir)
	if err != nil {
		return
	}
	_ = folder.Sync()
	_ = folder.Close()
}
