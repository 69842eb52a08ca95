package csvfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math/bits"
	"slices"

	"github.com/reconcile/reconcile/dialects/files/internal/codec"
	"github.com/reconcile/reconcile/dialects/files/internal/grid"
	"github.com/reconcile/reconcile/reconcile/value"
)

var (
	errOpenQuote  = errors.New("a quoted field is never closed")
	errAfterQuote = errors.New("text follows a closing quote")
	// errPartial says that the buffer ends within a record.
	errPartial = errors.New("partial record")
)

// sentinel follows the buffered text, so that a search that reads eight bytes at a time needs no test for the end.
const sentinel = "\n\n\n\n\n\n\n\n"

// splitter cuts RFC 4180 text into records. Unlike encoding/csv it tells an
// empty field (NULL) from a quoted one, keeps a CR within quotes, takes CR
// alone as a line end, and allocates nothing for a record.
type splitter struct {
	text io.Reader
	fieldSyntax
	// In a spaced field syntax, lastSpaced is the line of the latest record with a space after a separator,
	// and lastUnspaced that of the latest with an unquoted value straight after one.
	lastSpaced, lastUnspaced int
	// refused has the texts that are an error as unquoted fields. suspect is set while the buffer may hold one.
	refused []string
	suspect bool

	// cells is the current record, and raw its text. It has width fields and starts on the given line.
	// Both slices are valid only until the next record is read.
	cells       value.Cells
	raw         []byte
	width, line int

	// buf[start:end] is the text that has not been split yet. The sentinel follows it.
	buf        []byte
	start, end int
	// quoteAt, lfAt and crAt cache the positions of the next quote, LF and CR, for [splitter.find].
	quoteAt, lfAt, crAt int
	readErr             error
	linesRead           int
	unescaped           []byte
	// kept is a record that the caller wants to outlast the buffer. Once it would not, it is copied to keptCopy.
	kept, keptCopy []byte
}

// next moves to the next record. It returns io.EOF after the last.
func (s *splitter) next() error {
	s.line = s.linesRead + 1
	for {
		if s.start < s.end {
			err := s.split()
			if err != errPartial { //nolint:errorlint // It is never wrapped.
				return err
			}
		}
		if s.readErr != nil {
			s.line += countLines(s.buf[s.start:s.end])
			return s.readErr
		}
		if s.end-s.start > codec.MaxRecord {
			return codec.ErrRecordSize
		}
		s.fill()
	}
}

// fill moves the unread text to the start of the buffer, and reads more after it.
func (s *splitter) fill() {
	s.keptCopy = append(s.keptCopy[:0], s.kept...)
	s.kept = s.keptCopy
	rest := s.buf[s.start:s.end]
	s.reserve(min(max(2*len(rest), codec.BufferSize), codec.MaxRecord+2))
	s.start, s.end, s.quoteAt, s.lfAt, s.crAt = 0, copy(s.buf, rest), -1, -1, -1
	// io.ReadFull will not do: it gives the same error for a file's normal end as for a truncated gzip stream.
	for room := len(s.buf) - len(sentinel); s.end < room && s.readErr == nil; {
		var n int
		n, s.readErr = s.text.Read(s.buf[s.end:room])
		s.end += n
	}
	copy(s.buf[s.end:], sentinel)
	s.refuse(s.refused)
}

// find returns the position of the next c in the unread part of the buffer, or the buffer's end if there is none. It
// searches only once the position in *cached has been passed.
func (s *splitter) find(cached *int, c byte) int {
	if *cached < s.start {
		*cached = s.search(c)
	}
	return *cached
}

func (s *splitter) search(c byte) int {
	if at := bytes.IndexByte(s.buf[s.start:s.end], c); at >= 0 {
		return s.start + at
	}
	return s.end
}

// refuse makes some texts an error as unquoted fields, from the next record on.
func (s *splitter) refuse(markers []string) {
	s.refused = markers
	s.suspect = slices.ContainsFunc(markers, func(marker string) bool {
		return bytes.Contains(s.buf[s.start:s.end], []byte(marker))
	})
}

// reserve makes room for size bytes of text. If it has to replace the buffer, it does not copy the old content.
func (s *splitter) reserve(size int) {
	size += len(sentinel)
	if size > len(s.buf) {
		s.buf = make([]byte, size)
	}
}

// split reads the record at s.start.
func (s *splitter) split() error {
	buf, at, cells, quoted := s.buf, s.start, s.cells[:0], false
	careful := s.suspect || !s.isStandard()
	for s.width = 1; ; s.width++ {
		switch {
		case careful:
			field, after, err := s.field(at)
			if err != nil {
				return err
			}
			cells, at, quoted = cells.Append(field.Kind, field.Bytes), after, true
		case buf[at] == '"':
			text, after, err := s.unquote(at + 1)
			if err != nil {
				return err
			}
			cells, at, quoted = cells.Append(value.Untyped, text), after, true
		default:
			cells, at = s.copyFields(cells, at)
		}
		if s.width > codec.MaxColumns+1 {
			return codec.ErrColumns
		}
		if buf[at] != byte(s.separator) {
			break
		}
		at++
		if s.spaced {
			at = s.skipSpace(at)
		}
	}
	return s.endRecord(cells, at, quoted)
}

// endRecord takes the line end at a position, and makes cells the current record. Only one that is quoted or escaped
// can have several lines.
func (s *splitter) endRecord(cells value.Cells, at int, quoted bool) error {
	buf, next := s.buf, at+1
	switch {
	case at == s.end && !errors.Is(s.readErr, io.EOF), next == s.end && buf[at] == '\r' && s.readErr == nil:
		return errPartial
	case buf[at] == '\r' && buf[next] == '\n':
		next++
	case buf[at] != '\r' && buf[at] != '\n':
		return errAfterQuote
	}
	s.cells, s.raw = cells, buf[s.start:at]
	s.linesRead++
	if quoted && min(s.find(&s.lfAt, '\n'), s.find(&s.crAt, '\r')) < at {
		s.linesRead += countLines(buf[s.start:next]) - 1
	}
	s.start = min(next, s.end)
	return nil
}

// isBlank reports whether the record has only NULLs. In a file of several columns, a line of spaces is blank too.
// Where NULL has a marker, only that is.
func (s *splitter) isBlank(columns int) bool {
	return len(s.cells) == value.ShortHead*s.width && s.nulls == nil && grid.AllNull(s.cells.Values(nil)) ||
		columns > 1 && s.width == 1 && value.IsBlank(s.raw)
}

func (s *splitter) skipSpace(at int) int {
	if s.buf[at] == ' ' {
		s.lastSpaced = s.line
		return at + 1
	}
	c := s.buf[at]
	if c != '"' && c != byte(s.separator) && c != '\r' && c != '\n' {
		s.lastUnspaced = s.line
	}
	return at
}

// unquote returns the text of the quoted field that starts at from, and the position after it.
func (s *splitter) unquote(from int) (text []byte, after int, err error) {
	s.unescaped = s.unescaped[:0]
	for {
		size := bytes.IndexByte(s.buf[from:s.end], '"')
		quote := from + size
		switch {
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

// copyFields appends the unquoted field that starts at position at. It goes on to the following fields as long as
// they are short and unquoted, and adds those to s.width. It returns the position at which the last one ends. This
// is the inner loop of CSV reading, so it searches and copies eight bytes at a time.
func (s *splitter) copyFields(cells value.Cells, at int) (value.Cells, int) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	// room is the most bytes that copying one short field may write.
	const room = value.ShortHead + value.LongCell + 8
	cells = slices.Grow(cells, room)
	text, out, separators := s.buf[:len(s.buf):len(s.buf)], cells[:cap(cells)], ones*uint64(s.separator)
	for start, head := at, len(cells); ; {
		word := binary.LittleEndian.Uint64(text[at : at+8])
		to := head + value.ShortHead + (at-start)&(value.LongCell-1)
		binary.LittleEndian.PutUint64(out[to:to+8], word)
		// The lowest high bit is that of the first byte that is a separator, or that is CR or below.
		found := ((word ^ separators - ones) | (word - ones*('\r'+1))) &^ word & highs
		if found == 0 {
			at += 8
			continue
		}
		at += bits.TrailingZeros64(found) / 8
		more := text[at] == byte(separators)
		size := at - start
		switch {
		case !more && text[at] != '\n' && text[at] != '\r':
			at++
			continue
		case size >= value.LongCell:
			return out[:head].Append(value.Untyped, text[start:at]), at
		default:
			out.PutHead(head, value.Untyped, size)
			head += value.ShortHead + size
		}
		if !more || text[at+1] == '"' || s.spaced || head+room > len(out) {
			return out[:head], at
		}
		s.width++
		at++
		start = at
	}
}

// countLines counts the line ends in text, as [scanLines] does.
func countLines(text []byte) int {
	return bytes.Count(text, []byte("\n")) + bytes.Count(text, []byte("\r")) - bytes.Count(text, []byte("\r\n"))
}
