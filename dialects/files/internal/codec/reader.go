package codec

import (
	"bytes"
	"context"
	"fmt"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Reader reads one file of one format. Its errors say where in the file they arose, and the caller adds the path.
type Reader interface {
	// Describe finds where the records are, and fills in the parts of the schema that depend on the content.
	// Rows may be an estimate, but is 0 only if there are none. Identity names the part of the file that is read,
	// such as a sheet. Describe is not called for a file of no bytes.
	Describe(ctx context.Context) (dataset.Schema, error)
	// Scan passes each record to sink, with only the columns at the wanted positions, in that order.
	// It is called after Describe, and may run several times at once.
	Scan(ctx context.Context, wanted []int, sink dataset.Sink) error
}

// RawReader is a [Reader] that can also pass records on as raw bytes, which are cheaper to compare than cells.
type RawReader interface {
	// RawScan implements [dataset.RawScanner] for the wanted columns. key holds positions in wanted.
	RawScan(wanted, key []int) *dataset.RawScan
}

// RawCells implements [RawReader] for a format that has no cheaper raw form: a raw record is its encoded cells.
func RawCells(r Reader, format string, wanted, key []int) *dataset.RawScan {
	return &dataset.RawScan{
		Format:     "cells of " + format,
		NewDecoder: func() func([]byte) value.Cells { return func(cells []byte) value.Cells { return cells } },
		Scan: func(ctx context.Context, sink dataset.RawSink) error {
			picked := make(value.Cells, 0, KeyBufferSize)
			return r.Scan(ctx, wanted, func(cells value.Cells) error {
				picked = cells.Pick(picked[:0], key)
				return sink(picked, cells)
			})
		},
	}
}

// KeyBufferSize is the capacity to give a buffer for keys. With less, the buffers of two files that are read at once
// could share a cache line, which slows both.
const KeyBufferSize = 256

// Project returns a function that takes a record with a value for every column, and passes the wanted ones to sink.
func Project(wanted []int, sink dataset.Sink) func(record []value.Value) error {
	var cells value.Cells
	return func(record []value.Value) error {
		row := cells[:0]
		for _, position := range wanted {
			row = row.Append(record[position].Kind, record[position].Bytes)
		}
		cells = row
		return sink(row)
	}
}

// UntypedColumns describes columns whose types the file does not state.
func UntypedColumns(names []string) []dataset.Column {
	columns := make([]dataset.Column, len(names))
	for i, name := range names {
		columns[i] = dataset.Column{Name: name, Type: value.Type{Kind: value.Untyped}, Nullable: true}
	}
	return columns
}

// StringKind returns the kind of a string in a format that has typed cells. That is Text, unless the string starts
// with \x, as binary values are written. It is then Untyped, so that it can be read as binary if the other side is.
func StringKind(text []byte) value.Kind {
	if bytes.HasPrefix(text, []byte(`\x`)) {
		return value.Untyped
	}
	return value.Text
}

// AtLine adds a line number to an error.
func AtLine(line int, err error) error { return fmt.Errorf("line %d: %w", line, err) }
