package xmlfile

import (
	"cmp"
	"context"
	"encoding/xml"
	"io"
	"regexp"
	"strings"

	"github.com/reconcile/reconcile/dialects/files/internal/codec"
	"github.com/reconcile/reconcile/dialects/files/internal/xmltext"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

type reader struct {
	// source is a copy, because the reader sets its Encoding to what the file declares.
	source  codec.Source
	records *outline
}

// NewReader returns a reader for an XML file.
func NewReader(src *codec.Source) codec.Reader { return &reader{source: *src} }

var declaredEncoding = regexp.MustCompile(`^<\?xml[^>]*\sencoding\s*=\s*["']([^"']+)`)

func (r *reader) Describe(ctx context.Context) (schema dataset.Schema, err error) {
	if r.source.Encoding == "" {
		r.source.Encoding, err = r.readEncoding(ctx)
		if err != nil {
			return schema, err
		}
	}
	text, err := r.source.OpenText(ctx)
	if err != nil {
		return schema, err
	}
	defer text.Close()
	p, document, budget := xmltext.NewParser(text), &outline{}, 4*codec.MaxColumns
	if err := document.collect(p, xml.StartElement{}, &budget); err != nil {
		return schema, codec.AtLine(p.Line(), err)
	}
	r.records, err = document.records(&r.source)
	if r.records != nil {
		schema.Columns, schema.Rows = codec.UntypedColumns(r.records.fields.Names), r.records.count
		schema.Identity = strings.Join(r.records.path(), "/")
	}
	return schema, err
}

// readEncoding returns the encoding that the file declares, if any.
func (r *reader) readEncoding(ctx context.Context) (string, error) {
	content, err := r.source.OpenBytes(ctx)
	if err != nil {
		return "", err
	}
	defer content.Close()
	prolog, err := io.ReadAll(io.LimitReader(content, 256))
	// A declaration that can be read as ASCII is not in UTF-16, though .NET often says so.
	match := declaredEncoding.FindSubmatch(prolog)
	if match != nil && !strings.EqualFold(string(match[1]), "utf-16") {
		return string(match[1]), err
	}
	return "", err
}

func (r *reader) Scan(ctx context.Context, wanted []int, sink dataset.Sink) error {
	emit := codec.Project(wanted, sink)
	text, err := r.source.OpenText(ctx)
	if err != nil {
		return err
	}
	defer text.Close()
	p := xmltext.NewParser(text)
	record := make([]value.Value, len(r.records.fields.Names))
	// line is set to where a record starts if the sink refuses it.
	var line int
	err = p.Each(r.records.path(), func(start xml.StartElement) error {
		first := p.Line()
		_, fields, err := readElement(p, start, xmltext.UnescapeHex(start.Name.Local))
		if err != nil {
			return err
		}
		clear(record)
		position := -1
		for _, field := range joinRepeats(fields) {
			var known bool
			position, known = r.records.fields.Find([]byte(field.name), position+1)
			if !known {
				return codec.ErrChanged
			}
			record[position] = field.value
		}
		err = emit(record)
		if err != nil {
			line = first
		}
		return err
	})
	if err != nil {
		return codec.AtLine(cmp.Or(line, p.Line()), err)
	}
	return nil
}
