package files

import (
	"encoding/xml"
	"io"
	"strings"
	"unicode/utf8"
)

type tokenKind uint8

const (
	otherToken tokenKind = iota
	textToken
	startToken
	endToken
)

// xmlTokens reads XML as [xml.Decoder.RawToken] does. It takes plain tags and
// text by itself, several times faster, and leaves all else to encoding/xml:
// entities, comments, errors, and any token that crosses the end of the buffer.
type xmlTokens struct {
	source io.Reader

	// text is set by a textToken, and tag by a startToken or an endToken. They last until the next token.
	text []byte
	tag  xml.StartElement
	// selfClosed is set from a tag such as <a/> until its endToken has been given.
	selfClosed bool

	// window is buf as a string, so that names and attributes need no copy of their own.
	buf    []byte
	window string
	at     int
	err    error
	// lines counts the line ends before window[counted].
	lines, counted int
	// lent counts the bytes given to encoding/xml, and lastLent holds the latest two.
	lent     int64
	lastLent [2]byte
}

// next moves to the next token. A start tag's attributes are appended to attrs.
func (t *xmlTokens) next(attrs []xml.Attr) (tokenKind, error) {
	if t.selfClosed {
		t.selfClosed = false
		return endToken, nil
	}
	t.tag.Attr = attrs
	if kind, size := t.plainToken(t.window[t.at:]); size > 0 {
		t.at += size
		return kind, nil
	}
	t.lent = 0
	decoder := xml.NewDecoder(t)
	decoder.CharsetReader = func(_ string, text io.Reader) (io.Reader, error) { return text, nil } // It is UTF-8 by now.
	token, err := decoder.RawToken()
	t.at -= int(t.lent - decoder.InputOffset()) // It may have looked one byte ahead.
	switch token := token.(type) {
	case xml.CharData:
		t.text = token
		return textToken, err
	case xml.StartElement:
		t.tag, t.selfClosed = token, string(t.lastLent[:]) == "/>"
		return startToken, err
	case xml.EndElement:
		t.tag.Name = token.Name
		return endToken, err
	}
	return otherToken, err
}

// plainToken reads the token at the start of s. Its size is 0 unless it is plain and whole.
func (t *xmlTokens) plainToken(s string) (kind tokenKind, size int) {
	if !strings.HasPrefix(s, "<") {
		size = max(plainText(s, '<'), 0)
		t.text = t.buf[t.at : t.at+size]
		return textToken, size
	}
	kind, rest := startToken, s[1:]
	if strings.HasPrefix(rest, "/") {
		kind, rest = endToken, rest[1:]
	}
	t.tag.Name, rest = plainName(rest)
	for kind == startToken && strings.HasPrefix(rest, " ") {
		var name xml.Name
		if name, rest = plainName(rest[1:]); !strings.HasPrefix(rest, `="`) {
			return kind, 0
		}
		end := plainText(rest[2:], '"')
		if end < 0 {
			return kind, 0
		}
		t.tag.Attr, rest = append(t.tag.Attr, xml.Attr{Name: name, Value: rest[2 : 2+end]}), rest[2+end+1:]
	}
	switch {
	case strings.HasPrefix(rest, ">"):
		return kind, len(s) - len(rest) + 1
	case kind == startToken && strings.HasPrefix(rest, "/>"):
		t.selfClosed = true
		return kind, len(s) - len(rest) + 2
	}
	return kind, 0
}

// plainName cuts an ASCII name from the start of s. The rest is empty if there is none.
func plainName(s string) (name xml.Name, rest string) {
	start := 0
	for i := range len(s) {
		switch c := s[i]; {
		case (c|0x20)-'a' < 26 || c == '_' || i > start && (c-'0' < 10 || c == '-' || c == '.'):
		case i == start:
			return name, ""
		case c == ':' && start == 0:
			name.Space, start = s[:i], i+1
		default:
			name.Local = s[start:i]
			return name, s[i:]
		}
	}
	return name, ""
}

// plainText returns the position of stop in s, or -1 unless all before it stands for itself.
func plainText(s string, stop byte) int {
	var all byte
	for i := range len(s) {
		switch c := s[i]; {
		case c > '>':
			all |= c
		case c == stop:
			if all >= utf8.RuneSelf && (!utf8.ValidString(s[:i]) || strings.Contains(s[:i], "\xEF\xBF")) { // As in U+FFFF.
				return -1
			}
			return i
		case c == '&' || c == '<' || c == '>' || c < ' ' && c != '\n' && c != '\t':
			return -1
		}
	}
	return -1
}

// ReadByte lends the text to encoding/xml, which then reads no further than it must.
func (t *xmlTokens) ReadByte() (byte, error) {
	for t.at == len(t.window) {
		if t.err != nil {
			return 0, t.err
		}
		t.fill()
	}
	c := t.window[t.at]
	t.at, t.lent, t.lastLent = t.at+1, t.lent+1, [2]byte{t.lastLent[1], c}
	return c, nil
}

func (t *xmlTokens) Read(p []byte) (n int, err error) {
	for ; n < len(p); n++ {
		if p[n], err = t.ReadByte(); err != nil {
			break
		}
	}
	return n, err
}

func (t *xmlTokens) fill() {
	if t.line(); t.buf == nil {
		t.buf = make([]byte, 16<<10)
	}
	var n int
	n, t.err = t.source.Read(t.buf)
	t.window, t.at, t.counted = string(t.buf[:n]), 0, 0
}

// line returns the line that has been reached.
func (t *xmlTokens) line() int {
	t.lines, t.counted = t.lines+strings.Count(t.window[t.counted:t.at], "\n"), t.at
	return t.lines + 1
}
