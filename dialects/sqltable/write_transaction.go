package sqltable

import (
	"context"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// transaction implements [dataset.Transaction].
type transaction struct {
	statements
	session *Session
	// rowLock ends a SELECT whose rows are to stay as they are.
	rowLock string
	// hasSavepoint is set once there is a savepoint, and atSavepoint while nothing has been written since.
	hasSavepoint, atSavepoint bool
	furthest                  furthestWritten
}

func (tx *transaction) Reader(lock bool) dataset.Dataset {
	r := reader{Table: tx.table, session: tx.session}
	if lock {
		r.lock = tx.rowLock
	}
	return r
}

func (tx *transaction) Digests(
	ctx context.Context,
	reader dataset.RangeReader,
	ranges []dataset.Range,
	step int,
) ([]dataset.Digest, error) {
	outside := reader.(*rangeReader)
	view := *outside.View
	inside := &rangeReader{
		Path:      outside.Path,
		positions: outside.positions,
		spec:      outside.spec,
	}
	view.held, inside.View = tx.session, &view
	return inside.Digests(ctx, ranges, step)
}

// reader is a table as one transaction sees it.
type reader struct {
	*Table
	session *Session
	lock    string
}

func (r reader) Scan(ctx context.Context, sel dataset.Selection, sink dataset.Sink) error {
	view, err := r.View(ctx, sel)
	if err != nil {
		return err
	}
	return view.read(ctx, r.session, r.lock, sink)
}

func (r reader) Find(ctx context.Context, sel dataset.Selection, keys []value.Cells, sink dataset.Sink) error {
	view, err := r.View(ctx, sel)
	if err != nil {
		return err
	}
	view.Lock = r.lock
	return view.Find(ctx, r.session, keys, sink)
}
