package sqltable

import (
	"context"
	"database/sql/driver"
	"slices"
	"sync"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// ClusterJoiner is a dialect whose server can join two tables.
type ClusterJoiner interface {
	// Join returns a statement and the side whose session is to run it, or nil if
	// it has none. Each row holds a side (0 or 1), a number of copies, and the Read
	// of the source's and then the target's columns. A NULL side stands for the
	// rows of both sides that are proved equal.
	Join(source, target *View) (statement string, runsOn *View)
	// Follow returns the arguments with which the driver reports the rows that a statement has read.
	Follow(progress func(rows int64)) []driver.NamedValue
}

// Dialect returns the dialect of the view's database.
func (v *View) Dialect() Dialect { return v.table.db.dialect }

// Join implements [dataset.Joiner].
func (t *Table) Join(
	ctx context.Context,
	sel dataset.Selection,
	peer dataset.Dataset,
	peerSel dataset.Selection,
) (dataset.ClusterJoin, error) {
	cluster, clustered := t.db.dialect.(ClusterJoiner)
	other, ok := peer.(*Table)
	if !clustered || !ok {
		return nil, nil
	}
	source, err := t.View(ctx, sel)
	if err != nil {
		return nil, err
	}
	target, err := other.View(ctx, peerSel)
	if err != nil {
		return nil, err
	}
	statement, runsOn := cluster.Join(source, target)
	if runsOn == nil {
		return nil, nil
	}
	columns := slices.Concat([]*Column{numberColumn, numberColumn}, source.Columns, target.Columns)
	return func(ctx context.Context, sinks [2]dataset.Sink, progress func(int64)) (int64, error) {
		result := &joinResult{sinks: sinks, width: len(source.Columns), progress: progress}
		defer result.end()
		err := runsOn.session(ctx, func(s *Session) error {
			return s.Stream(ctx, statement, columns, marked(result.take), cluster.Follow(result.report)...)
		})
		return result.equalRows / 2, err
	}, nil
}

// joinResult takes the rows of a [ClusterJoiner] statement.
type joinResult struct {
	sinks     [2]dataset.Sink
	width     int
	equalRows int64

	mu       sync.Mutex
	progress func(rows int64)
}

func (r *joinResult) take(row value.Cells) error {
	side, row := row.Next()
	count, row := row.Next()
	copies, _ := integer(count)
	n, suspect := integer(side)
	if !suspect {
		r.equalRows += copies
		return nil
	}
	target := row
	for range r.width {
		_, target = target.Next()
	}
	rows := [2]value.Cells{row[:len(row)-len(target)], target}
	for range copies {
		if err := r.sinks[n](rows[n]); err != nil {
			return err
		}
	}
	return nil
}

func (r *joinResult) report(rows int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.progress(rows)
}

// end stops the reports, which a driver may go on making for the connection's later statements.
func (r *joinResult) end() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.progress = func(int64) {}
}
