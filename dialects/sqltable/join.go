package sqltable

import (
	"context"
	"database/sql/driver"
	"slices"
	"sync"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// ClusterJoiner is a dialect of a cluster, such as Trino, that can compare two of its tables itself.
type ClusterJoiner interface {
	// Join returns a statement, and the side whose session is to run it. If the cluster cannot compare the two, runsOn
	// is nil and whyNot tells the user the reason.
	//
	// Each row of the result holds a side (0 for the source, 1 for the target), a number of copies, and [Column.Read]
	// of the source's and then the target's columns. A row with a NULL side counts the rows of both sides that are
	// proved equal.
	Join(source, target *View) (statement string, runsOn *View, whyNot string)
	// ProgressArguments returns the arguments with which the driver reports the rows that a statement has read.
	ProgressArguments(progress func(rows int64)) []driver.NamedValue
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
	if !clustered || !ok || len(t.expressions)+len(other.expressions) > 0 {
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
	statement, runsOn, _ := cluster.Join(source, target)
	if runsOn == nil {
		return nil, nil
	}
	columns := slices.Concat([]*Column{numberColumn, numberColumn}, source.Columns, target.Columns)
	return func(ctx context.Context, sinks [2]dataset.Sink, progress func(int64)) (int64, error) {
		result := &joinResult{sinks: sinks, width: len(source.Columns), progress: progress}
		defer result.end()
		err := runsOn.session(ctx, func(s *Session) error {
			arguments := cluster.ProgressArguments(result.report)
			return s.Stream(ctx, statement, columns, tagSinkErrors(result.take), arguments...)
		})
		return result.equalRows / 2, err
	}, nil
}

// joinResult receives the rows of a [ClusterJoiner]'s statement, and passes each on to the sink of its side.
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
	n, hasSide := integer(side)
	if !hasSide {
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
