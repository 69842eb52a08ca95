package files

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/value"
)

type xmlEncoder struct {
	out  io.Writer
	tags []string
	line bytes.Buffer
	text []byte
}

func newXMLEncoder(out io.Writer, columns []reconcile.Column, _ EncoderOptions) (encoder, error) {
	e := &xmlEncoder{out: out}
	for _, column := range columns {
		if column.Name == "" {
			return nil, errors.New("XML cannot hold a column without a name")
		}
		e.tags = append(e.tags, string(escapeHex(nil, []byte(column.Name), fitsName)))
	}
	_, err := io.WriteString(out, xml.Header+"<records>\n")
	return e, err
}

// fitsName reports whether a character may stand in a name that has no namespace.
func fitsName(position int, r rune) bool {
	name := string(r)
	if position > 0 {
		name = "_" + name
	}
	token, _ := xml.NewDecoder(strings.NewReader("<" + name + "/>")).RawToken()
	start, is := token.(xml.StartElement)
	return is && r != ':' && start.Name.Local == name
}

func (e *xmlEncoder) write(row value.Cells) error {
	e.line.Reset()
	put(&e.line, "  <record>")
	for i, v := range row.All() {
		if v.Kind == value.Null {
			put(&e.line, "<", e.tags[i], "/>")
			continue
		}
		e.text = appendValidText(e.text[:0], v)
		if at := bytes.IndexFunc(e.text, func(r rune) bool { return !fitsXML(r) }); at >= 0 {
			r, _ := utf8.DecodeRune(e.text[at:])
			return fmt.Errorf("column %q holds the control character %U, which XML cannot: write another format", unescapeHex(e.tags[i]), r)
		}
		put(&e.line, "<", e.tags[i], ">")
		_ = xml.EscapeText(&e.line, e.text) // A buffer takes everything.
		put(&e.line, "</", e.tags[i], ">")
	}
	put(&e.line, "</record>\n")
	_, err := e.line.WriteTo(e.out)
	return err
}

func put(line *bytes.Buffer, parts ...string) {
	for _, part := range parts {
		line.WriteString(part)
	}
}

func (e *xmlEncoder) finish() error {
	_, err := io.WriteString(e.out, "</records>\n")
	return err
}
