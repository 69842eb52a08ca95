package csvfile

import (
	"errors"
	"io"
	"slices"

	"github.com/reconcile/reconcile/reconcile/value"
)

// fieldSyntax is how a file separates, quotes and escapes its fields. With only a separator, it is RFC 4180.
type fieldSyntax struct {
	separator separator
	// spaced is set if a space follows every separator, and is part of it rather than of the value.
	spaced bool
	// unquoted is set if a quote is a character like any other.
	unquoted bool
	escapes  escapes
	// letterEscapes is set if \t, \n and the like are among the escapes.
	letterEscapes bool
	// crIsText is set if only LF ends a line. MySQL's exports escape that, but not CR.
	crIsText bool
	// nulls has the unquoted texts that stand for NULL, in place of the empty one.
	nulls []string
}

// escapes says what a backslash means.
type escapes uint8

const (
	noEscapes escapes = iota
	// assumedEscapes are those that the start of the file bears out. One that is not known is then an error.
	assumedEscapes
	// statedEscapes are the user's. One that is not known stays as it is.
	statedEscapes
)

var errEscape = errors.New("a backslash starts no known escape")

// markerError is an unquoted field that databases write for NULL.
type markerError string

func (e markerError) Error() string { return "the unquoted field " + string(e) + " may stand for NULL" }

// isStandard reports whether the fast paths can read the fields.
func (f *fieldSyntax) isStandard() bool {
	return !f.unquoted && f.escapes == noEscapes && f.nulls == nil
}

// unescape returns what a backslash and c stand for.
func (f *fieldSyntax) unescape(c byte) (byte, bool) {
	if c == '0' {
		return 0, true
	}
	if i := slices.Index([]byte("tnrbfv"), c); i >= 0 {
		return "\t\n\r\b\f\v"[i], f.letterEscapes
	}
	return c, c == '\\' || c == '"' || c == byte(f.separator) || c == '\n' || c == '\r'
}

func (f *fieldSyntax) endsField(c byte) bool {
	return c == byte(f.separator) || c == '\n' || c == '\r' && !f.crIsText
}

// field reads the field at a position in any syntax, a byte at a time, and returns the position after it.
func (s *splitter) field(start int) (field value.Value, after int, err error) {
	quoted := s.buf[start] == '"' && !s.unquoted
	if !quoted {
		if marker, found := s.markerAt(start, s.nulls); found {
			return value.Value{}, start + len(marker), nil
		}
		if marker, found := s.markerAt(start, s.refused); found {
			return field, 0, markerError(marker)
		}
		if s.nulls == nil && s.endsField(s.buf[start]) {
			return value.Value{}, start, nil
		}
	}
	after, err = s.copyField(start, quoted)
	return value.Value{Kind: value.Untyped, Bytes: s.unescaped}, after, err
}

// markerAt returns the marker that is the whole field at a position. At the end of the buffer, more may follow.
func (s *splitter) markerAt(start int, markers []string) (string, bool) {
	for _, marker := range markers {
		end := start + len(marker)
		whole := end < s.end && s.endsField(s.buf[end]) || end == s.end && errors.Is(s.readErr, io.EOF)
		if whole && string(s.buf[start:end]) == marker {
			return marker, true
		}
	}
	return "", false
}

// copyField puts a field's text into s.unescaped, and returns the position after the field.
func (s *splitter) copyField(at int, quoted bool) (after int, err error) {
	s.unescaped = s.unescaped[:0]
	if quoted {
		at++
	}
	for ; at < s.end; at++ {
		c := s.buf[at]
		switch {
		case c == '\\' && s.escapes != noEscapes && at+1 < s.end:
			if meant, known := s.unescape(s.buf[at+1]); known {
				c, at = meant, at+1
			} else if s.escapes == assumedEscapes && (at+2 < s.end || errors.Is(s.readErr, io.EOF)) {
				return 0, errEscape
			}
		case quoted && c == '"' && s.buf[at+1] == '"':
			at++
		case quoted && c == '"':
			return at + 1, nil
		case !quoted && s.endsField(c):
			return at, nil
		}
		s.unescaped = append(s.unescaped, c)
	}
	switch {
	case !errors.Is(s.readErr, io.EOF):
		return 0, errPartial
	case quoted:
		return 0, errOpenQuote
	}
	return at, nil
}
