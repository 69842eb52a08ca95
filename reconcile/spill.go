package reconcile

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"slices"
)

// mergeWidth is the most runs that are read at once. Each takes two buffers of runBuffer bytes.
const (
	mergeWidth = 128
	runBuffer  = 64 << 10
)

// spillFile holds sorted runs of records, end to end.
type spillFile struct {
	file *os.File
	// named is set where the system cannot unlink an open file.
	named bool
	size  int64
	runs  []run
}

type run struct {
	offset, size int64
	marks        []mark
}

// newSpillFile unlinks the file at once, so that not even a killed process leaves rows behind.
func newSpillFile(dir string) (*spillFile, error) {
	file, err := os.CreateTemp(dir, "reconcile-*.spill")
	if err != nil {
		return nil, spillError(err)
	}
	return &spillFile{file: file, named: os.Remove(file.Name()) != nil}, nil
}

func spillError(err error) error {
	return fmt.Errorf("spill rows to disk: %w; free some space, or choose another folder with --temp-dir", err)
}

func (f *spillFile) writeRun(records stream) error {
	out, start := bufio.NewWriterSize(f.file, maxBlock), f.size
	var marks []mark
	err := drain(records, func(r record) error {
		if at := f.size - start; at >= int64(len(marks))*maxBlock {
			marks = append(marks, newMark(r.key, at))
		}
		n, err := out.Write(r.appendTo(out.AvailableBuffer()))
		f.size += int64(n)
		return err
	})
	if err == nil {
		err = out.Flush()
	}
	if err != nil {
		return spillError(err)
	}
	f.runs = append(f.runs, run{start, f.size - start, marks})
	return nil
}

// writeBlocks is writeRun for records that are in order as they lie.
func (f *spillFile) writeBlocks(blocks [][]byte) error {
	start := f.size
	var marks []mark
	for _, block := range blocks {
		marks = append(marks, newMark(decodeRecord(block).key, f.size-start))
		if _, err := f.file.Write(block); err != nil {
			return spillError(err)
		}
		f.size += int64(len(block))
	}
	f.runs = append(f.runs, run{start, f.size - start, marks})
	return nil
}

// condense merges the runs into fewer, in a file that replaces f.
func (f *spillFile) condense(dir string) (*spillFile, error) {
	fewer, err := newSpillFile(dir)
	if err != nil {
		return f, err
	}
	defer f.close()
	for runs := range slices.Chunk(f.runs, mergeWidth) {
		if err := fewer.writeRun(mergeStreams(f.streams(runs))); err != nil {
			return fewer, err
		}
	}
	return fewer, nil
}

func (f *spillFile) streams(runs []run) []stream {
	streams := make([]stream, len(runs))
	for i, r := range runs {
		streams[i] = &runStream{file: f.file, left: r}
	}
	return streams
}

// close ignores errors: nothing in the file is wanted any more.
func (f *spillFile) close() {
	_ = f.file.Close()
	if f.named {
		_ = os.Remove(f.file.Name())
	}
}

// runStream reads a run into two buffers by turns, which keeps the previous record valid.
type runStream struct {
	file    *os.File
	left    run
	buffers [2][]byte
	unread  []byte
	err     error
}

func (s *runStream) next() (record, bool) {
	if len(s.unread) < recordHeader || len(s.unread) < encodedSize(s.unread) {
		if len(s.unread) == 0 && s.left.size == 0 {
			return record{}, false
		}
		s.buffers[0], s.buffers[1] = s.buffers[1], s.buffers[0]
		if !s.fill(recordHeader) || len(s.unread) < encodedSize(s.unread) && !s.fill(encodedSize(s.unread)) {
			return record{}, false
		}
	}
	r := decodeRecord(s.unread)
	s.unread = s.unread[r.size():]
	return r, true
}

// fill moves the unread bytes to the current buffer, and reads on until it holds at least need.
func (s *runStream) fill(need int) bool {
	kept := len(s.unread)
	more := int(min(int64(max(runBuffer, need, kept)-kept), s.left.size))
	buffer := slices.Grow(append(s.buffers[0][:0], s.unread...), more)[:kept+more]
	_, err := s.file.ReadAt(buffer[kept:], s.left.offset)
	if err == nil && len(buffer) < need {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		s.err = fmt.Errorf("read spilled rows: %w", err)
		return false
	}
	s.left = run{offset: s.left.offset + int64(more), size: s.left.size - int64(more)}
	s.buffers[0], s.unread = buffer, buffer
	return true
}

func (s *runStream) failure() error { return s.err }
