package files

import (
	"bytes"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/value"
)

// jsonEncoder writes an object to a line, with or without an array around them all.
type jsonEncoder struct {
	out io.Writer
	// labels holds what goes before each value: a comma, the name and a colon.
	labels [][]byte
	// before and after go around the next record, and end after the last.
	before, after, end string
	inArray            bool
	line               []byte
}

func newJSONEncoder(out io.Writer, columns []reconcile.Column, _ EncoderOptions) (encoder, error) {
	return &jsonEncoder{out: out, labels: jsonLabels(columns), inArray: true, before: "[\n{", after: "}", end: "[]\n"}, nil
}

func newJSONLinesEncoder(out io.Writer, columns []reconcile.Column, _ EncoderOptions) (encoder, error) {
	return &jsonEncoder{out: out, labels: jsonLabels(columns), before: "{", after: "}\n"}, nil
}

func jsonLabels(columns []reconcile.Column) [][]byte {
	labels := make([][]byte, len(columns))
	for i, name := range nameCells(columns).All() {
		if i > 0 {
			labels[i] = []byte(",")
		}
		labels[i] = append(value.AppendJSON(labels[i], name), ':')
	}
	return labels
}

func (e *jsonEncoder) write(row value.Cells) error {
	e.line = append(e.line[:0], e.before...)
	for i, v := range row.All() {
		e.line = value.AppendJSON(append(e.line, e.labels[i]...), unmistakable(v))
	}
	if e.line = append(e.line, e.after...); e.inArray {
		e.before, e.end = ",\n{", "\n]\n"
	}
	_, err := e.out.Write(e.line)
	return err
}

// unmistakable turns a JSON value into text where it would be read back as another:
// null as NULL, and a string such as "12" as the JSON that it spells.
func unmistakable(v value.Value) value.Value {
	if v.Kind != value.JSON {
		return v
	}
	switch jsontext.Value(v.Bytes).Kind() {
	case 'n':
		v.Kind = value.Text
	case '"':
		text, err := jsontext.AppendUnquote(nil, bytes.TrimSpace(v.Bytes))
		if err != nil || jsontext.Value(text).IsValid() || stringKind(text) != value.Text {
			v.Kind = value.Text
		}
	}
	return v
}

func (e *jsonEncoder) finish() error {
	_, err := io.WriteString(e.out, e.end)
	return err
}
