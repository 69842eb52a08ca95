package csvfile

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"

	"golang.org/x/sys/cpu"

	"github.com/reconcile/reconcile/dialects/files/internal/codec"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// RawScan uses a record's own text as its raw form. It falls back to the cells if the text holds columns that are
// not wanted, if there is only one column, or if the fields are not as in RFC 4180.
func (r *reader) RawScan(wanted, key []int) *dataset.RawScan {
	if !r.wantsAll(wanted) || len(wanted) == 1 || r.spaced || !r.isStandard() {
		return codec.RawCells(r, "csv", wanted, key)
	}
	return &dataset.RawScan{
		Format: fmt.Sprintf("%d fields between %q", len(wanted), r.separator),
		Scan: func(ctx context.Context, sink dataset.RawSink) error {
			l := &lineScanner{width: len(wanted), key: key, keyCells: make(value.Cells, 0, codec.KeyBufferSize)}
			return r.readRecords(ctx, l.next, func(s *splitter) error { return sink(l.keyOf(s), s.raw) })
		},
		NewDecoder: func() func([]byte) value.Cells { return (&splitter{fieldSyntax: r.fieldSyntax}).decode },
	}
}

// decode returns the cells of a record that has been read before, and so is known to be valid.
func (s *splitter) decode(record []byte) value.Cells {
	if len(record)+len(sentinel) > len(s.buf) {
		s.reserve(2 * len(record))
	}
	s.start, s.end, s.readErr = 0, copy(s.buf, record), io.EOF
	s.lfAt, s.crAt = s.end, s.end // Its lines need not be counted.
	copy(s.buf[s.end:], sentinel)
	if err := s.split(); err != nil {
		panic(fmt.Errorf("a raw record is damaged: %w", err))
	}
	return s.cells
}

// lineScanner is a fast path that finds the end and the key of a simple record without splitting it into cells. It
// leaves every other record to the splitter, so only the splitter reports errors.
type lineScanner struct {
	// width is the number of fields that a record must have.
	width int
	// key holds the positions of the key columns, and keyCells their values in the current record.
	key      []int
	keyCells value.Cells
	// The padding keeps the scanners of two files that are read at once in separate cache lines.
	_ cpu.CacheLinePad
}

// next is [splitter.next], except that it leaves s.cells empty for a record of one line that has no quote.
func (l *lineScanner) next(s *splitter) error {
	line, size := s.peekLine()
	// A line shorter than the width is blank, or has too few fields.
	if len(line) < l.width || s.suspect || bytes.Count(line, []byte{byte(s.separator)}) != l.width-1 {
		return s.next()
	}
	s.cells, s.raw, s.width = s.cells[:0], line, l.width
	s.start, s.line, s.linesRead = s.start+size, s.linesRead+1, s.linesRead+1
	return nil
}

// peekLine returns the next line, and its size including the line end. It returns nothing unless the line is wholly
// in the buffer, holds no quote and ends in LF or CRLF.
func (s *splitter) peekLine() (line []byte, size int) {
	cr := s.find(&s.crAt, '\r')
	line = s.buf[s.start:min(s.end, s.find(&s.quoteAt, '"'), cr+2)]
	size = bytes.IndexByte(line, '\n') + 1
	if size == 0 {
		return nil, 0
	}
	return line[:min(size-1, cr-s.start)], size
}

// keyOf returns the key of the current record.
func (l *lineScanner) keyOf(s *splitter) value.Cells {
	key := l.keyCells[:0]
	if len(s.cells) > 0 {
		l.keyCells = s.cells.Pick(key, l.key)
		return l.keyCells
	}
	for _, position := range l.key {
		field := s.raw
		for range position {
			field = field[bytes.IndexByte(field, byte(s.separator))+1:]
		}
		end := bytes.IndexByte(field, byte(s.separator))
		switch {
		case end == 0 || len(field) == 0:
			key = key.Append(value.Null, nil)
		case end > 0:
			key = key.Append(value.Untyped, field[:end])
		default:
			key = key.Append(value.Untyped, field)
		}
	}
	l.keyCells = key
	return key
}

func (r *reader) wantsAll(wanted []int) bool {
	return len(wanted) == len(r.rows[0].Cells) && slices.IsSorted(wanted)
}
