package files

import (
	"cmp"
	"context"
	"encoding/xml"
	"io"
	"regexp"
	"strings"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/value"
)

type xmlReader struct {
	source  source
	records *outline
}

func newXMLReader(src *source) reader { return &xmlReader{source: *src} }

var declaredEncoding = regexp.MustCompile(`^<\?xml[^>]*\sencoding\s*=\s*["']([^"']+)`)

func (r *xmlReader) describe(ctx context.Context) (schema reconcile.Schema, err error) {
	if r.source.Encoding == "" {
		if r.source.Encoding, err = r.readEncoding(ctx); err != nil {
			return schema, err
		}
	}
	text, err := r.source.openText(ctx)
	if err != nil {
		return schema, err
	}
	defer text.Close()
	p, document, budget := newXMLParser(text), &outline{}, 4*maxColumns
	if err := document.survey(p, xml.StartElement{}, &budget); err != nil {
		return schema, atLine(p.line(), err)
	}
	if r.records, err = document.records(&r.source); r.records != nil {
		schema.Columns, schema.Rows = untypedColumns(r.records.fields.names), r.records.count
		schema.Identity = strings.Join(r.records.path(), "/")
	}
	return schema, err
}

// readEncoding returns the encoding that the file declares, if any.
func (r *xmlReader) readEncoding(ctx context.Context) (string, error) {
	content, err := r.source.openBytes(ctx)
	if err != nil {
		return "", err
	}
	defer content.Close()
	prolog, err := io.ReadAll(io.LimitReader(content, 256))
	// A declaration that can be read as ASCII is not in UTF-16, though .NET often says so.
	if match := declaredEncoding.FindSubmatch(prolog); match != nil && !strings.EqualFold(string(match[1]), "utf-16") {
		return string(match[1]), err
	}
	return "", err
}

func (r *xmlReader) scan(ctx context.Context, wanted []int, sink reconcile.Sink) error {
	emit := picking(wanted, sink)
	text, err := r.source.openText(ctx)
	if err != nil {
		return err
	}
	defer text.Close()
	p := newXMLParser(text)
	record := make([]value.Value, len(r.records.fields.names))
	// line is that of the record that emit refused.
	var line int
	err = p.each(r.records.path(), func(start xml.StartElement) error {
		first := p.line()
		_, fields, err := readElement(p, start, unescapeHex(start.Name.Local))
		if err != nil {
			return err
		}
		clear(record)
		position := -1
		for _, field := range joinRepeats(fields) {
			var known bool
			if position, known = r.records.fields.find([]byte(field.name), position+1); !known {
				return errChanged
			}
			record[position] = field.value
		}
		if err = emit(record); err != nil {
			line = first
		}
		return err
	})
	if err != nil {
		return atLine(cmp.Or(line, p.line()), err)
	}
	return nil
}
