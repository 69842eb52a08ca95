package dataset

import (
	"context"

	"github.com/reconcile/reconcile/reconcile/value"
)

// RawScanner is a file that can pass on raw records: undecoded bytes, much as it stores them. Where two files have
// the same raw format, a record that both hold is recognised by its bytes, and is decoded once at most.
type RawScanner interface {
	// RawScan prepares to read a selection. It returns nil where the selection has to be read by [Dataset.Scan],
	// which will also report any error in it.
	RawScan(ctx context.Context, sel Selection) *RawScan
}

// RawScan reads one selection of a file as raw records.
type RawScan struct {
	// Format identifies the encoding of the records. Two scans have the same Format only if the same bytes decode to
	// the same cells in both.
	Format string
	// StoredKeys is set where the key's cells hold the file's binary form of each value, and not the usual text. Two
	// such cells are identical exactly when their values are equal.
	StoredKeys bool
	// Scan passes every record to the sink. It fails on the same input as [Dataset.Scan] does.
	Scan func(context.Context, RawSink) error
	// NewDecoder returns a function that turns a raw record into cells, which are valid until its next call. Each
	// goroutine needs its own.
	NewDecoder func() func(record []byte) value.Cells
}

// RawSink receives one raw record, and a cell for each column of its key. Both are valid only during the call.
type RawSink func(key value.Cells, record []byte) error
