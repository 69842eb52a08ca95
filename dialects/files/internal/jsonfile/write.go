package jsonfile

import (
	"bytes"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/reconcile/reconcile/dialects/files/internal/codec"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// encoder writes one object on each line, with or without an array around them all.
type encoder struct {
	out io.Writer
	// labels holds what goes before each value: a comma, the name and a colon.
	labels [][]byte
	// before and after go around the next record, and end after the last.
	before, after, end string
	inArray            bool
	line               []byte
}

// NewEncoder returns an encoder of one JSON array of objects.
func NewEncoder(out io.Writer, columns []dataset.Column, _ codec.EncoderOptions) (codec.Encoder, error) {
	return &encoder{out: out, labels: labelsOf(columns), inArray: true, before: "[\n{", after: "}", end: "[]\n"}, nil
}

// NewLinesEncoder returns an encoder of JSON Lines.
func NewLinesEncoder(out io.Writer, columns []dataset.Column, _ codec.EncoderOptions) (codec.Encoder, error) {
	return &encoder{out: out, labels: labelsOf(columns), before: "{", after: "}\n"}, nil
}

func labelsOf(columns []dataset.Column) [][]byte {
	labels := make([][]byte, len(columns))
	for i, name := range codec.NameCells(columns).All() {
		if i > 0 {
			labels[i] = []byte(",")
		}
		labels[i] = append(value.AppendJSON(labels[i], name), ':')
	}
	return labels
}

func (e *encoder) Write(row value.Cells) error {
	e.line = append(e.line[:0], e.before...)
	for i, v := range row.All() {
		e.line = value.AppendJSON(append(e.line, e.labels[i]...), quoteIfAmbiguous(v))
	}
	e.line = append(e.line, e.after...)
	if e.inArray {
		e.before, e.end = ",\n{", "\n]\n"
	}
	_, err := e.out.Write(e.line)
	return err
}

// quoteIfAmbiguous turns a JSON value into text, so that it is written in quotes, if it would otherwise be read back
// as something else: null as SQL NULL, or the string "12" as the JSON number 12.
func quoteIfAmbiguous(v value.Value) value.Value {
	if v.Kind != value.JSON {
		return v
	}
	switch jsontext.Value(v.Bytes).Kind() {
	case 'n':
		v.Kind = value.Text
	case '"':
		text, err := jsontext.AppendUnquote(nil, bytes.TrimSpace(v.Bytes))
		if err != nil || jsontext.Value(text).IsValid() || codec.StringKind(text) != value.Text {
			v.Kind = value.Text
		}
	}
	return v
}

func (e *encoder) Finish() error {
	_, err := io.WriteString(e.out, e.end)
	return err
}
