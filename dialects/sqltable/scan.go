package sqltable

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

const (
	// A scan's first statement, and its smallest, reads minScanRows rows, or fewer if they would pass minScanBytes.
	minScanRows, minScanBytes = 5000, 1 << 20
	// Later ones are sized to take scanStatementTime, but grow at most by the factor maxScanGrowth.
	scanStatementTime, maxScanGrowth = 500 * time.Millisecond, 6
	// cachedBytes is the size up to which a table is taken to stay in the server's cache while it is read.
	cachedBytes = 16 << 20
	// maxScatter is the [dataset.Estimate.Scatter] up to which reading along an index is about sequential.
	maxScatter = 0.2
)

// Scan reads every selected row. Where it can, it does so in short statements along an index on the key.
func (t *Table) Scan(ctx context.Context, sel dataset.Selection, sink dataset.Sink) error {
	view, err := t.View(ctx, sel)
	if err != nil {
		return err
	}
	return view.scanAll(ctx, sink)
}

func (v *View) scanAll(ctx context.Context, sink dataset.Sink) error {
	reader, err := v.scanReader(ctx)
	switch {
	case err != nil:
		return err
	case reader == nil:
		return v.readAll(ctx, sink)
	}
	return reader.scan(ctx, sink)
}

func (v *View) readAll(ctx context.Context, sink dataset.Sink) error {
	return v.session(ctx, func(s *Session) error { return v.read(ctx, s, "", sink) })
}

// scanReader returns the reader by whose ranges the view is to be scanned, or nil for one statement. Only the key will
// do: along any other index, an update could move a row to where the scan has been.
func (v *View) scanReader(ctx context.Context) (*rangeReader, error) {
	readers := v.rangeReaders()
	unordered := func(c *Column) bool { return c.Orders == nil || c.ZoneDependent && v.zone != "" }
	if len(readers) == 0 || slices.ContainsFunc(v.Key, unordered) {
		return nil, nil
	}
	// A scan can pause only between statements, so a limit on load or lag is worth a slower way.
	if options := v.table.db.options; options.MaxLoad > 0 || options.MaxLag > 0 {
		return readers[0], nil
	}
	if cheap, err := readers[0].asCheapAsOneStatement(ctx); !cheap {
		return nil, err
	}
	return readers[0], nil
}

// asCheapAsOneStatement is false where ranges would pass over a filter's own index, visit every partition for each
// statement, or read the pages of a large table at random.
func (r *rangeReader) asCheapAsOneStatement(ctx context.Context) (bool, error) {
	switch relation := r.Relation; {
	case r.Filter != "" || len(relation.Descendants) > 0 && r.View.From != relation.Only:
		return false, nil
	case relation.Rows > 0 && relation.Rows*relation.RowBytes <= cachedBytes:
		return true, nil
	}
	estimate, err := r.estimate(ctx)
	return err == nil && (estimate.Scatter <= maxScatter || estimate.TableBytes <= cachedBytes), err
}

func (r *rangeReader) scan(ctx context.Context, sink dataset.Sink) error {
	least := int(min(minScanRows, minScanBytes/max(r.Relation.RowBytes, 1)+1))
	if estimate := r.Relation.Rows; estimate > 0 && estimate < int64(least/2) {
		if whole, err := r.readIfFewer(ctx, least, sink); whole || err != nil {
			return err
		}
	}
	var from value.Cells
	for rows := least; ; {
		to, err := r.boundaryAfter(ctx, from, rows)
		if err != nil {
			return err
		}
		if from == nil && to == nil {
			return r.readAll(ctx, sink)
		}
		ranges := []dataset.Range{{From: from, To: to}}
		if to == nil && r.nullTests("IS NULL") != nil {
			ranges = append(ranges, dataset.Range{Nulls: true})
		}
		start := time.Now()
		if err := r.Fetch(ctx, ranges, sink); err != nil || to == nil {
			return err
		}
		growth := min(float64(scanStatementTime)/float64(time.Since(start)+1), maxScanGrowth)
		from, rows = to, max(int(float64(rows)*growth), least)
	}
}

// readIfFewer reads a table that is said to be small in one statement, without a search for boundaries. That is only an
// estimate, so it passes on no row, and returns false, unless there prove to be fewer than limit.
func (v *View) readIfFewer(ctx context.Context, limit int, sink dataset.Sink) (whole bool, err error) {
	var rows []value.Cells
	size := 0
	err = v.session(ctx, func(s *Session) error {
		return v.read(ctx, s, "LIMIT "+strconv.Itoa(limit), func(row value.Cells) error {
			size += len(row)
			if size <= minScanBytes {
				rows = append(rows, slices.Clone(row))
			}
			return nil
		})
	})
	if err != nil || len(rows) == limit || size > minScanBytes {
		return false, err
	}
	for _, row := range rows {
		if err := sink(row); err != nil {
			return true, v.table.wrap(err)
		}
	}
	return true, nil
}

// boundaryAfter returns a key that is about so many rows above another, or nil if there is none that can be a bound.
func (r *rangeReader) boundaryAfter(ctx context.Context, after value.Cells, rows int) (value.Cells, error) {
	const samples = 64 // The more there are, the fewer rows the server counts for evenly spaced boundaries.
	boundaries, err := r.arithmeticBoundaries(ctx, after, rows/samples+1, samples)
	if err == nil && len(boundaries) == 0 {
		boundaries, err = r.countedBoundaries(ctx, after, rows, 1)
	}
	if err != nil || len(boundaries) == 0 {
		return nil, err
	}
	last := boundaries[len(boundaries)-1]
	if _, unfit := r.bound(last); unfit != nil {
		return nil, nil //nolint:nilerr // The rest of the table is then one range.
	}
	return last, nil
}
