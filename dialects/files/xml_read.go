package files

import (
	"cmp"
	"context"
	"encoding/xml"
	"io"
	"regexp"
	"slices"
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

func (r *xmlReader) scan(ctx context.Context, _ []int, emit emitFunc) error {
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

// xmlField is an attribute, a child element or a run of text.
type xmlField struct {
	name  string
	value value.Value
}

// fieldCost is the memory that a field takes, beside its text. It counts toward a record's size.
const fieldCost = 64

// readElement reads the rest of an element. It returns the fields, with any
// text among them under textName, and the value of an element that is only text.
func readElement(p *xmlParser, start xml.StartElement, textName string) (plain *value.Value, fields []xmlField, err error) {
	for _, attr := range dataAttributes(start) {
		fields = append(fields, xmlField{unescapeHex(attr.Name.Local), value.Of(value.Untyped, attr.Value)})
	}
	var run []byte
	endRun := func() {
		if !isSpace(run) {
			fields = append(fields, xmlField{textName, value.Value{Kind: value.Untyped, Bytes: run}})
		}
		run = nil
	}
	opened := p.decoder.InputOffset()
	err = p.content(func(text []byte) { run = append(run, text...) }, func(start xml.StartElement) error {
		endRun()
		p.limiter.taken += fieldCost
		v, err := readValue(p, start)
		fields = append(fields, xmlField{fieldName(start), v})
		return err
	})
	if fields == nil {
		plain = &value.Value{Kind: value.Untyped, Bytes: run}
		if closedItself := p.decoder.InputOffset() == opened; closedItself || run == nil && attribute(start, "nil") == "true" {
			plain.Kind = value.Null
		}
	}
	endRun()
	return plain, fields, err
}

// readValue reads the rest of an element as text, or as a JSON object if it has fields.
func readValue(p *xmlParser, start xml.StartElement) (value.Value, error) {
	plain, fields, err := readElement(p, start, "#text")
	switch {
	case err != nil:
		return value.Value{}, err
	case plain != nil:
		return *plain, nil
	}
	var object []byte
	for _, field := range joinRepeats(fields) {
		object = value.AppendJSON(append(object, ','), value.Of(value.Text, field.name))
		object = value.AppendJSON(append(object, ':'), field.value)
	}
	object[0] = '{'
	return value.Value{Kind: value.JSON, Bytes: append(object, '}')}, nil
}

// joinRepeats makes one JSON array of the fields that share a name.
func joinRepeats(fields []xmlField) []xmlField {
	positions, isArray := make(map[string]int, len(fields)), make([]bool, len(fields))
	joined := fields[:0]
	for _, field := range fields {
		i, repeated := positions[field.name]
		if !repeated {
			positions[field.name] = len(joined)
			joined = append(joined, field)
			continue
		}
		array := joined[i].value.Bytes
		if isArray[i] {
			array = array[:len(array)-1]
		} else {
			array, isArray[i] = value.AppendJSON([]byte("["), joined[i].value), true
		}
		array = value.AppendJSON(append(array, ','), field.value)
		joined[i].value = value.Value{Kind: value.JSON, Bytes: append(array, ']')}
	}
	return joined
}

// dataAttributes leaves out the attributes that only steer a parser or name a field.
func dataAttributes(start xml.StartElement) []xml.Attr {
	if len(start.Attr) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(start.Attr), func(attr xml.Attr) bool {
		switch prefix := attr.Name.Space; attr.Name.Local {
		case "xmlns":
			return true
		case "nil", "space", "schemaLocation", "noNamespaceSchemaLocation":
			return prefix != ""
		case "type":
			return prefix != "" && strings.HasPrefix(attr.Value, "xs") // A built-in type, not a class of record.
		case "name":
			return isNamedField(start)
		default:
			return prefix == "xmlns"
		}
	})
}

// isNamedField reports whether an element is <field name="...">, as MySQL writes its columns.
func isNamedField(start xml.StartElement) bool {
	return start.Name.Local == "field" && attribute(start, "name") != ""
}

func fieldName(start xml.StartElement) string {
	if isNamedField(start) {
		return attribute(start, "name")
	}
	return unescapeHex(start.Name.Local)
}
