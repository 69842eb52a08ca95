package sqltable

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Estimator is a dialect whose server has statistics and a planner.
type Estimator interface {
	// Estimate returns what the server expects of a view, without reading its rows. index is the one that a reading by
	// key ranges would follow, or nil.
	Estimate(ctx context.Context, s *Session, v *View, index *Index) (dataset.Estimate, error)
}

// The abilities of a table are optional to the core, so a changed signature would otherwise turn one off in silence.
var _ interface {
	dataset.Bucketer
	dataset.Estimator
} = (*Table)(nil)

// Estimate implements [dataset.Estimator].
func (t *Table) Estimate(ctx context.Context, sel dataset.Selection) (dataset.Estimate, error) {
	view, err := t.View(ctx, sel)
	if err != nil {
		return dataset.Estimate{}, err
	}
	return view.estimate(ctx)
}

func (v *View) estimate(ctx context.Context) (estimate dataset.Estimate, err error) {
	estimator, ok := v.Dialect().(Estimator)
	if !ok {
		return estimate, nil
	}
	var keyIndex *Index
	for _, index := range v.Relation.Indexes {
		if keyIndex == nil && index.Ordered && v.keyInIndexOrder(index) != nil {
			keyIndex = &index
		}
	}
	err = v.session(ctx, func(s *Session) error {
		return s.inZone(ctx, v.zone, func() error {
			estimate, err = estimator.Estimate(ctx, s, v, keyIndex)
			return err
		})
	})
	if !v.Relation.Derived {
		estimate.RowBytes = v.selectedBytes(estimate.RowBytes)
	}
	return estimate, err
}

// selectedBytes guesses how much of a row's size lies in the view's columns. What the columns of a fixed size leave is
// shared among the others by their declared lengths.
func (v *View) selectedBytes(rowBytes int64) int64 {
	const fixedBytes, longest = 10, 1000
	measure := func(columns []*Column) (fixed, declared int64) {
		for _, c := range columns {
			if lacksSeparator(c.Type.Kind) {
				fixed += fixedBytes
			} else {
				declared += min(cmp.Or(c.Type.Length, longest), longest)
			}
		}
		return fixed, declared
	}
	if len(v.Columns) == len(v.Relation.Columns) {
		return rowBytes
	}
	fixed, declared := measure(v.Columns)
	allFixed, allDeclared := measure(v.Relation.Columns)
	return min(fixed+max(rowBytes-allFixed, allDeclared/100)*declared/max(allDeclared, 1), rowBytes)
}

// measuredLink is what has been measured of the way from the server.
type measuredLink struct {
	mu sync.Mutex
	// limit is the largest that a measurement has had, and bandwidth its result.
	limit     int64
	bandwidth float64
}

const (
	// The first transfer has firstTransfer bytes. Later ones grow, until one takes longTransfer.
	firstTransfer = 32 << 10
	longTransfer  = 8 * time.Millisecond
	// longTries is how often a long transfer is tried.
	longTries = 3
	// maxTransfers bounds the bytes of all the transfers. It keeps each within the packet that any server allows.
	maxTransfers = 3 << 20
)

// Bandwidth implements [dataset.Estimator].
func (t *Table) Bandwidth(ctx context.Context, limit int64) (float64, error) {
	if _, ok := t.db.dialect.(Estimator); !ok {
		return 0, nil
	}
	l := &t.db.measured
	l.mu.Lock()
	defer l.mu.Unlock()
	limit = min(max(limit, 5*firstTransfer), maxTransfers)
	if limit < 4*l.limit {
		return l.bandwidth, nil
	}
	err := t.db.Session(ctx, false, func(s *Session) (err error) {
		l.bandwidth, err = s.measureBandwidth(ctx, limit)
		return err
	})
	if err != nil {
		return 0, t.wrap(err)
	}
	l.limit = limit
	return l.bandwidth, nil
}

// measureBandwidth times ever larger transfers, less the time of a round trip. Only the largest counts, since the
// others may fit in a burst that the link allows. A long one is tried again, as other work may have held it up.
func (s *Session) measureBandwidth(ctx context.Context, limit int64) (bandwidth float64, err error) {
	transfer := func(size int64) (time.Duration, error) {
		start := time.Now()
		statement := fmt.Sprintf("SELECT repeat('%064d', %d)", 0, size/64)
		err := s.Stream(ctx, statement, []*Column{textColumn}, func(value.Cells) error { return nil })
		return time.Since(start), err
	}
	roundTrip := time.Hour
	for range 2 {
		took, err := transfer(0)
		if err != nil {
			return 0, err
		}
		roundTrip = min(roundTrip, took)
	}
	for size, long := int64(firstTransfer), 0; size <= limit && long < longTries; {
		took, err := transfer(size)
		if err != nil {
			return 0, err
		}
		took, limit = max(took-roundTrip, time.Microsecond), limit-size
		if long == 0 {
			bandwidth = 0
		}
		bandwidth = max(bandwidth, float64(size)/took.Seconds())
		long++
		if took < longTransfer {
			size, long = 4*size, 0
		}
	}
	return bandwidth, nil
}
