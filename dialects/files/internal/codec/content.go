package codec

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// Content is the bytes of a file, which may be read several times, and at once.
type Content interface {
	Open() (Handle, error)
	Size() int64
	// CheckUnchanged returns [ErrChanged] if the bytes may no longer be those that were first read.
	CheckUnchanged() error
}

// Handle is an open [Content].
type Handle interface {
	io.ReadCloser
	io.ReaderAt
}

// DiskFile is a regular file, with its state when it was first read.
type DiskFile struct {
	Path string
	fs.FileInfo
}

// Open implements [Content]. Its error does not name the path.
func (f DiskFile) Open() (Handle, error) {
	file, err := os.Open(f.Path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	return file, nil
}

// CheckUnchanged implements [Content].
func (f DiskFile) CheckUnchanged() error {
	now, err := os.Stat(f.Path)
	if err == nil && (now.Size() != f.Size() || !now.ModTime().Equal(f.ModTime())) {
		return ErrChanged
	}
	return err
}

// Spool is a temporary file for contents that cannot be read in place. It has no name, so that its space is freed when
// nothing refers to it, or the process ends. Calls must not overlap.
type Spool struct {
	// Dir is the folder for the file, which is made on first use.
	Dir  string
	file *os.File
}

// Copy keeps all that r gives.
func (s *Spool) Copy(r io.Reader) (Content, error) {
	if s.file == nil {
		file, err := os.CreateTemp(s.Dir, "reconcile-*.copy")
		if err != nil {
			return nil, fmt.Errorf("make a temporary copy: %w", err)
		}
		_ = os.Remove(file.Name()) // Not every system allows it while the file is open.
		s.file = file
	}
	start, err := s.file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	size, err := io.Copy(s.file, r)
	return spooled{io.NewSectionReader(s.file, start, size)}, err
}

// spooled is both a content in a [Spool] and a handle on it.
type spooled struct{ *io.SectionReader }

func (s spooled) Open() (Handle, error) { return spooled{io.NewSectionReader(s.Outer())}, nil }

func (spooled) CheckUnchanged() error { return nil }

func (spooled) Close() error { return nil }
