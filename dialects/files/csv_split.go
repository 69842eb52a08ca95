package files

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math/bits"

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

	// fields and raw are the current record, which starts on line. They are valid until the next.
	fields []value.Value
	raw    []byte
	line   int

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
	buf, at, fields, breaks := s.buf, s.start, s.fields[:0], 0
	s.unescaped = s.unescaped[:0]
	for {
		fields = append(fields, value.Value{})
		field := &fields[len(fields)-1]
		field.Kind = value.Untyped
		if buf[at] == '"' {
			var err error
			if field.Bytes, at, err = s.unquote(at + 1); err != nil {
				return err
			}
			breaks += countLines(field.Bytes)
		} else {
			from := at
			at = s.separator.fieldEnd(buf, at)
			if field.Bytes = buf[from:at]; at == from {
				field.Kind = value.Null
			}
		}
		if buf[at] != byte(s.separator) {
			break
		}
		if len(fields) > maxColumns {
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
	s.fields, s.raw, s.start = fields, buf[s.start:at], min(next, s.end)
	s.linesRead += 1 + breaks
	return nil
}

func (s *splitter) skipSpace(at int) int {
	if s.buf[at] == ' ' {
		s.lastSpaced = s.line
		return at + 1
	}
	if s.buf[at] != '"' && s.separator.fieldEnd(s.buf, at) > at {
		s.lastTight = s.line
	}
	return at
}

// unquote returns the text of the quoted field that starts at from, and the position after it.
func (s *splitter) unquote(from int) (text []byte, after int, err error) {
	kept := len(s.unescaped)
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
		case len(s.unescaped) == kept:
			return s.buf[from:quote], quote + 1, nil
		default:
			s.unescaped = append(s.unescaped, s.buf[from:quote]...)
			return s.unescaped[kept:], quote + 1, nil
		}
	}
}

// fieldEnd returns the position of the first separator, CR or LF from at. It tests eight bytes at a time.
func (sep separator) fieldEnd(buf []byte, at int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; ; at += 8 {
		word := binary.LittleEndian.Uint64(buf[at:])
		// A byte of these is zero where the word holds the one sought.
		s, lf, cr := word^(ones*uint64(sep)), word^(ones*'\n'), word^(ones*'\r')
		if found := ((s - ones) | (lf - ones) | (cr - ones)) &^ word & highs; found != 0 {
			return at + bits.TrailingZeros64(found)/8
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
