package jsonreport

import (
	"bufio"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/value"
)

// objectEncoder holds the quoted names of an object's members.
type objectEncoder []string

func newObjectEncoder(columns []reconcile.Column) (names objectEncoder) {
	for _, column := range columns {
		names = append(names, quote(column.Name)+":")
	}
	return names
}

func (names objectEncoder) append(dst []byte, cells value.Cells) []byte {
	dst = append(dst, '{')
	for i, v := range cells.All() {
		dst = value.AppendJSON(append(comma(dst, i), names[i]...), v)
	}
	return append(dst, '}')
}

// jsonArray writes an array with an element to a line.
type jsonArray struct {
	out     *bufio.Writer
	started bool
}

func (a *jsonArray) add(element []byte) error {
	opening := ",\n"
	if !a.started {
		opening, a.started = "[\n", true
	}
	_, _ = a.out.WriteString(opening) // The next write fails too.
	_, err := a.out.Write(element)
	return err
}

func (a *jsonArray) end() error {
	closing := "[]"
	if a.started {
		closing = "\n]"
	}
	_, err := a.out.WriteString(closing)
	return err
}

func appendString(dst []byte, text string) []byte {
	quoted, _ := jsontext.AppendQuote(dst, text) // Bytes that are not UTF-8 are replaced.
	return quoted
}

// comma separates the item at an index from the one before it.
func comma(dst []byte, index int) []byte {
	if index > 0 {
		return append(dst, ',')
	}
	return dst
}

func quote(text string) string {
	return string(value.AppendJSON(nil, value.Of(value.Text, text)))
}
