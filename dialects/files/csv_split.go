package files

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math/bits"
	"slices"

	"github.com/reconcile/reconcile/reconcile/value"
)

var (
	errOpenQuote  = errors.New("a quoted field is never closed")
	errAfterQuote = errors.New(`text follows a closing quote: write a quote inside a quoted field as ""`)
	// errPartial says that the buffer ends within a record.
	errPartial = errors.New("partial record")
)

// lineEnds follows the buffered text, so that a search by words always stops.
const lineEnds = "\n\n\n\n\n\n\n\n"

// splitter cuts RFC 4180 text into records. Unlike encoding/csv it tells an
// empty field (NULL) from a quoted one, keeps a CR within quotes, takes CR
// alone as a line end, and allocates nothing for a record.
type splitter struct {
	text      io.Reader
	separator separator
	// spaced takes one space after a separator as part of it.
	spaced bool
	// lastSpaced is the line of the latest record with such a space, and lastTight
	// that of the latest with an unquoted value that lacks it.
	lastSpaced, lastTight int

	// cells and raw are the current record, which has width fields and starts on line. They are valid until the next.
	cells       value.Cells
	raw         []byte
	width, line int

	buf        []byte
	start, end int
	readErr    error
	linesRead  int
	unescaped  []byte
}

// next moves to the next record. It returns io.EOF after the last.
func (s *splitter) next() error {
	s.line = s.linesRead + 1
	for {
		if s.start < s.end {
			if err := s.split(); err != errPartial { //nolint:errorlint // It is never wrapped.
				return err
			}
		}
		if s.readErr != nil {
			s.line += countLines(s.buf[s.start:s.end])
			return s.readErr
		}
		if s.end-s.start > maxRecord {
			return errRecordSize
		}
		s.fill()
	}
}

func (s *splitter) fill() {
	rest := s.buf[s.start:s.end]
	if size := min(max(2*len(rest), bufferSize), maxRecord+2) + len(lineEnds); size > len(s.buf) {
		s.buf = make([]byte, size)
	}
	s.start, s.end = 0, copy(s.buf, rest)
	// io.ReadFull would report a whole file and a cut gzip stream alike.
	for room := len(s.buf) - len(lineEnds); s.end < room && s.readErr == nil; {
		var n int
		n, s.readErr = s.text.Read(s.buf[s.end:room])
		s.end += n
	}
	copy(s.buf[s.end:], lineEnds)
}

// split reads the record at s.start.
func (s *splitter) split() error {
	buf, at, cells, width, breaks := s.buf, s.start, s.cells[:0], 1, 0
	for ; ; width++ {
		if buf[at] == '"' {
			text, after, err := s.unquote(at + 1)
			if err != nil {
				return err
			}
			cells, at, breaks = cells.Append(value.Untyped, text), after, breaks+countLines(text)
		} else {
			if cap(cells)-len(cells) < 2+value.LongCell {
				cells = slices.Grow(cells, 2+value.LongCell)
			}
			size := s.separator.copyField((*[value.LongCell]byte)(cells[len(cells)+2:cap(cells)]), buf[at:])
			if at+size == s.end && !errors.Is(s.readErr, io.EOF) {
				return errPartial
			}
			cells, at = cells.Adopt(value.Untyped, buf[at:at+size]), at+size
		}
		if buf[at] != byte(s.separator) {
			break
		}
		if width > maxColumns {
			return errColumns
		}
		if at++; s.spaced {
			at = s.skipSpace(at)
		}
	}
	next := at + 1
	switch {
	case at == s.end && !errors.Is(s.readErr, io.EOF), next == s.end && buf[at] == '\r' && s.readErr == nil:
		return errPartial
	case buf[at] == '\r' && buf[next] == '\n':
		next++
	case buf[at] != '\r' && buf[at] != '\n':
		return errAfterQuote
	}
	s.cells, s.width, s.raw, s.start = cells, width, buf[s.start:at], min(next, s.end)
	s.linesRead += 1 + breaks
	return nil
}

// blank reports whether the record has no value, or is a line of spaces.
func (s *splitter) blank(spaces bool) bool {
	return len(s.cells) == 2*s.width && isBlank(s.cells.Values(nil)) || spaces && s.width == 1 && isSpace(s.raw)
}

func (s *splitter) skipSpace(at int) int {
	if s.buf[at] == ' ' {
		s.lastSpaced = s.line
		return at + 1
	}
	if c := s.buf[at]; c != '"' && c != byte(s.separator) && c != '\r' && c != '\n' {
		s.lastTight = s.line
	}
	return at
}

// unquote returns the text of the quoted field that starts at from, and the position after it.
func (s *splitter) unquote(from int) (text []byte, after int, err error) {
	s.unescaped = s.unescaped[:0]
	for {
		size := bytes.IndexByte(s.buf[from:s.end], '"')
		switch quote := from + size; {
		case size < 0 && errors.Is(s.readErr, io.EOF):
			return nil, 0, errOpenQuote
		case size < 0:
			return nil, 0, errPartial
		case s.buf[quote+1] == '"':
			s.unescaped = append(s.unescaped, s.buf[from:quote+1]...)
			from = quote + 2
		case len(s.unescaped) == 0:
			return s.buf[from:quote], quote + 1, nil
		default:
			s.unescaped = append(s.unescaped, s.buf[from:quote]...)
			return s.unescaped, quote + 1, nil
		}
	}
}

// copyField returns the position of the first separator, CR or LF in text, and copies
// what comes before to dst if it fits. It works eight bytes at a time.
func (sep separator) copyField(dst *[value.LongCell]byte, text []byte) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	separators := ones * uint64(sep)
	for at := 0; ; at += 8 {
		word := binary.LittleEndian.Uint64(text[at : at+8 : at+8])
		binary.LittleEndian.PutUint64(dst[at&(value.LongCell-8):], word)
		// A high bit is set from the first byte that is a separator, or that is CR or below.
		for found := ((word ^ separators - ones) | (word - ones*('\r'+1))) &^ word & highs; found != 0; found &= found - 1 {
			end := at + bits.TrailingZeros64(found)/8
			if c := text[end]; c == byte(sep) || c == '\n' || c == '\r' {
				return end
			}
		}
	}
}

// countLines counts the line ends in text.
func countLines(text []byte) int {
	if n := bytes.Count(text, []byte("\n")); n > 0 {
		return n
	}
	return bytes.Count(text, []byte("\r"))
}
