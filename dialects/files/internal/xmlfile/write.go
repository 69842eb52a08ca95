package xmlfile

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/reconcile/reconcile/dialects/files/internal/codec"
	"github.com/reconcile/reconcile/dialects/files/internal/xmltext"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

type encoder struct {
	out  io.Writer
	tags []string
	line bytes.Buffer
	text []byte
}

// NewEncoder returns an encoder of <record> elements within one <records>, and writes the start of the document.
func NewEncoder(out io.Writer, columns []dataset.Column, _ codec.EncoderOptions) (codec.Encoder, error) {
	e := &encoder{out: out}
	for _, column := range columns {
		if column.Name == "" {
			return nil, errors.New("XML cannot hold a column without a name")
		}
		e.tags = append(e.tags, string(xmltext.EscapeHex(nil, []byte(column.Name), isNameChar)))
	}
	_, err := io.WriteString(out, xml.Header+"<records>\n")
	return e, err
}

// isNameChar reports whether a character may stand in a name that has no namespace.
func isNameChar(position int, r rune) bool {
	name := string(r)
	if position > 0 {
		name = "_" + name
	}
	token, _ := xml.NewDecoder(strings.NewReader("<" + name + "/>")).RawToken()
	start, is := token.(xml.StartElement)
	return is && r != ':' && start.Name.Local == name
}

func (e *encoder) Write(row value.Cells) error {
	e.line.Reset()
	xmltext.WriteStrings(&e.line, "  <record>")
	for i, v := range row.All() {
		if v.Kind == value.Null {
			xmltext.WriteStrings(&e.line, "<", e.tags[i], "/>")
			continue
		}
		e.text = codec.AppendValidText(e.text[:0], v)
		at := bytes.IndexFunc(e.text, func(r rune) bool { return !xmltext.IsChar(r) })
		if at >= 0 {
			r, _ := utf8.DecodeRune(e.text[at:])
			return fmt.Errorf("column %q holds the control character %U, which XML cannot: write another format",
				xmltext.UnescapeHex(e.tags[i]), r)
		}
		xmltext.WriteStrings(&e.line, "<", e.tags[i], ">")
		_ = xml.EscapeText(&e.line, e.text) // A buffer takes everything.
		xmltext.WriteStrings(&e.line, "</", e.tags[i], ">")
	}
	xmltext.WriteStrings(&e.line, "</record>\n")
	_, err := e.line.WriteTo(e.out)
	return err
}

func (e *encoder) Finish() error {
	_, err := io.WriteString(e.out, "</records>\n")
	return err
}
