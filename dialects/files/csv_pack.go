package files

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"

	"golang.org/x/sys/cpu"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/value"
)

// pack takes a record's own text for its packed form, or where that holds more than is wanted, its cells.
func (r *csvReader) pack(wanted, key []int) *reconcile.Packing {
	if !r.wantsAll(wanted) || len(wanted) == 1 || r.spaced {
		return packCells(r, CSV, wanted, key)
	}
	return &reconcile.Packing{
		Form: fmt.Sprintf("%d fields between %q", len(wanted), r.separator),
		Scan: func(ctx context.Context, sink reconcile.PackedSink) error {
			k := &skimmer{width: len(wanted), key: key, picked: make(value.Cells, 0, keyBuffer)}
			return r.readRecords(ctx, k.next, func(s *splitter) error { return sink(k.keyOf(s), s.raw) })
		},
		NewUnpacker: func() func([]byte) value.Cells { return (&splitter{separator: r.separator}).unpack },
	}
}

// unpack returns the cells of a record that has been split before.
func (s *splitter) unpack(record []byte) value.Cells {
	if len(record)+len(lineEnds) > len(s.buf) {
		s.reserve(2 * len(record))
	}
	s.start, s.end, s.readErr = 0, copy(s.buf, record), io.EOF
	copy(s.buf[s.end:], lineEnds)
	if err := s.split(); err != nil {
		panic(fmt.Errorf("a packed record is damaged: %w", err))
	}
	return s.cells
}

// skimmer passes over the commonest records without making their cells. It
// leaves every other to the splitter, which alone refuses any.
type skimmer struct {
	width  int
	key    []int
	picked value.Cells
	_      cpu.CacheLinePad
}

// next is [splitter.next], but leaves no cells for a record of one line that has no quote.
func (k *skimmer) next(s *splitter) error {
	line, size := s.peekLine()
	// A line shorter than the width is blank, or has too few fields.
	if len(line) < k.width || bytes.Count(line, []byte{byte(s.separator)}) != k.width-1 {
		return s.next()
	}
	s.cells, s.raw, s.width = s.cells[:0], line, k.width
	s.start, s.line, s.linesRead = s.start+size, s.linesRead+1, s.linesRead+1
	return nil
}

// peekLine returns the next line and its size with its end, if it holds no quote and ends in LF or CRLF.
func (s *splitter) peekLine() (line []byte, size int) {
	if s.quoteAt < s.start {
		s.quoteAt = s.search('"')
	}
	if s.returnAt < s.start {
		s.returnAt = s.search('\r')
	}
	line = s.buf[s.start:min(s.end, s.quoteAt, s.returnAt+2)]
	if size = bytes.IndexByte(line, '\n') + 1; size == 0 {
		return nil, 0
	}
	return line[:min(size-1, s.returnAt-s.start)], size
}

// search returns the position of the next such byte in the buffer, or else the buffer's end.
func (s *splitter) search(c byte) int {
	if at := bytes.IndexByte(s.buf[s.start:s.end], c); at >= 0 {
		return s.start + at
	}
	return s.end
}

// keyOf returns the key of the current record.
func (k *skimmer) keyOf(s *splitter) value.Cells {
	key := k.picked[:0]
	if len(s.cells) > 0 {
		k.picked = s.cells.Pick(key, k.key)
		return k.picked
	}
	for _, position := range k.key {
		field := s.raw
		for range position {
			field = field[bytes.IndexByte(field, byte(s.separator))+1:]
		}
		switch end := bytes.IndexByte(field, byte(s.separator)); {
		case end == 0 || len(field) == 0:
			key = key.Append(value.Null, nil)
		case end > 0:
			key = key.Append(value.Untyped, field[:end])
		default:
			key = key.Append(value.Untyped, field)
		}
	}
	k.picked = key
	return key
}

func (r *csvReader) wantsAll(wanted []int) bool {
	return len(wanted) == len(r.rows[0].cells) && slices.IsSorted(wanted)
}
