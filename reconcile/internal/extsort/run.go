package extsort

import (
	"fmt"
	"io"
	"os"
	"slices"

	"golang.org/x/sys/cpu"
)

// run is a section of a spill file whose records are in key order.
type run struct {
	offset, size int64
	bookmarks    []bookmark
}

// runStream reads a run into two buffers by turns, which keeps the previous record valid.
type runStream struct {
	file       *os.File
	left       run
	buffers    [2][]byte
	unread     []byte
	err        error
	prefetched byte
	_          cpu.CacheLinePad
}

func (s *runStream) next() Record {
	if len(s.unread) < RecordHeader || len(s.unread) < encodedSize(s.unread) {
		if len(s.unread) == 0 && s.left.size == 0 {
			return nil
		}
		s.buffers[0], s.buffers[1] = s.buffers[1], s.buffers[0]
		if !s.fill(RecordHeader) || len(s.unread) < encodedSize(s.unread) && !s.fill(encodedSize(s.unread)) {
			return nil
		}
	}
	r := FirstRecord(s.unread)
	s.unread = s.unread[len(r):]
	if len(s.unread) > 256 {
		// Load the coming bytes, as a [Prefetcher] does. With many runs, the processor's own prefetch gives up.
		s.prefetched = s.unread[128] + s.unread[192] + s.unread[256]
	}
	return r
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
