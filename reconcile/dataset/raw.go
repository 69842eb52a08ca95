package dataset

import (
	"context"

	"github.com/reconcile/reconcile/reconcile/value"
)

// RawScanner is a file that can pass its records on packed, much as it stores them.
// Where two files are packed alike, a record that both hold is unpacked once at most.
type RawScanner interface {
	// RawScan returns nil where the selection has to be read by [Dataset.Scan], which also reports any fault in it.
	RawScan(ctx context.Context, sel Selection) *RawScan
}

// RawScan reads one selection as packed records.
type RawScan struct {
	// Format is the same for two packings only if a record unpacks to the same cells in both.
	Format string
	// StoredKeys is set where the cells of a key are not spelt, but are identical exactly when the values are equal.
	StoredKeys bool
	// Scan is as [Dataset.Scan], and finds the same faults.
	Scan func(context.Context, RawSink) error
	// NewDecoder returns a function for one goroutine. The cells that it gives last until its next call.
	NewDecoder func() func(packed []byte) value.Cells
}

// RawSink is a [Sink] for a packed record, with a cell for each column of its key.
type RawSink func(key value.Cells, packed []byte) error
