package sqltable

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/reconcile/reconcile/reconcile/value"
)

// Boundaries implements [dataset.RangeReader].
func (r *rangeReader) Boundaries(
	ctx context.Context, after value.Cells, chunkRows, n int,
) ([]value.Cells, error) {
	if after == nil && r.mayComputeBoundaries(n-1) {
		// Arithmetic needs a key to start from.
		first, err := r.countedBoundaries(ctx, nil, chunkRows, 1)
		if err != nil || len(first) == 0 {
			return nil, err
		}
		rest, err := r.Boundaries(ctx, first[0], chunkRows, n-1)
		return append(first, rest...), err
	}
	boundaries, err := r.arithmeticBoundaries(ctx, after, chunkRows, n)
	if err != nil || len(boundaries) > 0 {
		return boundaries, err
	}
	boundaries, err = r.countedBoundaries(ctx, after, chunkRows, n)
	if r.table.db.syntax.Boundaries != nil {
		return boundaries, err
	}
	more := boundaries
	for err == nil && len(more) > 0 && len(boundaries) < n {
		more, err = r.countedBoundaries(ctx, more[0], chunkRows, 1)
		boundaries = append(boundaries, more...)
	}
	return boundaries, err
}

// countedBoundaries has the server count rows along the index. Without [Syntax.Boundaries] it finds only one.
func (r *rangeReader) countedBoundaries(
	ctx context.Context, after value.Cells, chunkRows, n int,
) (boundaries []value.Cells, err error) {
	bound, err := r.bound(after)
	if err != nil {
		return nil, err
	}
	// A range starts with its lower bound, which is not among the rows above it.
	skip := chunkRows
	if bound != nil {
		skip--
	}
	statement := fmt.Sprintf("%s LIMIT 1 OFFSET %d", r.Ordered(Reads(r.Key), r.After(bound)), skip)
	if r.table.db.syntax.Boundaries != nil && n > 1 {
		statement = r.table.db.syntax.Boundaries(r.Path, bound, skip, chunkRows, n)
	}
	err = r.stream(ctx, statement, r.Key, func(key value.Cells) error {
		boundaries = append(boundaries, bytes.Clone(key))
		return nil
	})
	return slices.CompactFunc(boundaries, func(a, b value.Cells) bool { return bytes.Equal(a, b) }), err
}

// mayComputeBoundaries reports whether it is worth trying [rangeReader.arithmeticBoundaries] for n boundaries.
func (r *rangeReader) mayComputeBoundaries(n int) bool {
	const fewest = 4
	isInteger := len(r.Key) == 1 && r.Key[0].Type.IntegerBits > 0
	return n >= fewest && isInteger && r.Filter == "" && !r.sparse.Load() && r.uniqueKey()
}

// arithmeticBoundaries computes evenly spaced boundaries where the keys are unique integers with few gaps, which saves
// the server a pass over the index. It samples one chunk at each end of the span, and returns none if either is sparse.
// Whatever lies between the samples, a range cannot hold more rows than it is wide.
func (r *rangeReader) arithmeticBoundaries(
	ctx context.Context, after value.Cells, chunkRows, n int,
) ([]value.Cells, error) {
	if after == nil || !r.mayComputeBoundaries(n) {
		return nil, nil
	}
	near, ok := integer(after.At(0))
	if !ok {
		return nil, nil
	}
	c := r.Key[0]
	sample := func(operator string, from int64, direction string, skip int) string {
		condition := fmt.Sprintf("%s %s %d", c.Quoted, operator, from)
		return fmt.Sprintf("(%s %s LIMIT 1 OFFSET %d)", r.Ordered(c.Read, condition), direction, skip)
	}
	far := near + int64(chunkRows)*int64(n)
	statement := fmt.Sprintf("SELECT %s, %s, %s",
		sample(">", near, "ASC", chunkRows-1), sample("<=", far, "DESC", chunkRows), sample("<=", far, "DESC", 0))
	var width, last int64
	err := r.stream(ctx, statement, []*Column{c, c, c}, func(keys value.Cells) error {
		nearEnd, nearOK := integer(keys.At(0))
		farStart, startOK := integer(keys.At(1))
		farEnd, endOK := integer(keys.At(2))
		maxWidth := 2 * int64(chunkRows)
		if nearOK && nearEnd-near > maxWidth {
			r.sparse.Store(true)
		} else if nearOK && startOK && endOK && farEnd-farStart <= maxWidth {
			width, last = nearEnd-near, farEnd
		}
		return nil
	})
	var boundaries []value.Cells
	for boundary := near + width; width > 0 && boundary <= last && len(boundaries) < n; boundary += width {
		boundaries = append(boundaries, value.Row(value.Of(value.Number, strconv.FormatInt(boundary, 10))))
	}
	return boundaries, err
}

// integer parses an integer. It reports false for one so large that adding to it could overflow.
func integer(v value.Value) (int64, bool) {
	n, err := strconv.ParseInt(string(v.Bytes), 10, 64)
	return n, err == nil && n > math.MinInt64/4 && n < math.MaxInt64/4
}
