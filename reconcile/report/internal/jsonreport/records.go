package jsonreport

import (
	"bufio"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/value"
)

// records writes records into an array, or else a line each.
type records struct {
	objects objectEncoder
	array   *jsonArray
	out     *bufio.Writer
	line    []byte
}

func (j *records) Write(record value.Cells) error {
	j.line = j.objects.append(j.line[:0], record)
	if j.array != nil {
		return j.array.add(j.line)
	}
	j.line = append(j.line, '\n')
	_, err := j.out.Write(j.line)
	return err
}

func (j *records) Commit() error {
	if j.array == nil {
		return nil
	}
	return j.array.end()
}

func (*records) Close() error { return nil }

// NewRecords starts a document with the records of a compare job. [WriteComparison] ends it.
func NewRecords(out *bufio.Writer, columns []reconcile.Column) (reconcile.RowWriter, error) {
	_, err := out.WriteString(`{"data":`)
	return &records{objects: newObjectEncoder(columns), array: &jsonArray{out: out}, out: out}, err
}

// NewRecordLines returns a writer that gives each record of a compare job a line.
func NewRecordLines(out *bufio.Writer, columns []reconcile.Column) reconcile.RowWriter {
	return &records{objects: newObjectEncoder(columns), out: out}
}

// WriteComparison prints the summary of a compare job: after its records, or else as a document of its own.
func WriteComparison(w io.Writer, summary reconcile.Comparison, afterRecords bool) error {
	text, err := json.Marshal(summary, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	before := "{"
	if afterRecords {
		before = ",\n"
	}
	_, err = fmt.Fprintf(w, "%s\"comparison\":%s}\n", before, text)
	return err
}
