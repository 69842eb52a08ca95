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

func (r *rangeReader) Boundaries(ctx context.Context, after value.Cells, chunkRows, n int) ([]value.Cells, error) {
	if cuts, err := r.countOff(ctx, after, chunkRows, n); err != nil || len(cuts) > 0 {
		return cuts, err
	}
	cuts, err := r.walk(ctx, after, chunkRows, n)
	if r.table.db.syntax.Boundaries != nil {
		return cuts, err
	}
	for more := cuts; err == nil && len(more) > 0 && len(cuts) < n; cuts = append(cuts, more...) {
		more, err = r.walk(ctx, more[0], chunkRows, 1)
	}
	return cuts, err
}

// walk has the server count rows along the index. Without a [Walker] it finds one cut.
func (r *rangeReader) walk(ctx context.Context, after value.Cells, chunkRows, n int) (cuts []value.Cells, err error) {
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
	if r.table.db.syntax.Boundaries != nil {
		statement = r.table.db.syntax.Boundaries(r.Path, bound, skip, chunkRows, n)
	}
	err = r.stream(ctx, statement, r.Key, func(key value.Cells) error {
		cuts = append(cuts, bytes.Clone(key))
		return nil
	})
	return slices.CompactFunc(cuts, func(a, b value.Cells) bool { return bytes.Equal(a, b) }), err
}

// countOff finds cuts by arithmetic where the keys are unique integers with few
// gaps, which saves the server a pass over the table. A sample at each end decides that.
// Whatever lies between them, a range cannot hold more rows than it is wide.
func (r *rangeReader) countOff(ctx context.Context, after value.Cells, chunkRows, n int) ([]value.Cells, error) {
	if after == nil || n < 4 || len(r.Key) > 1 || r.Key[0].Type.IntegerBits == 0 || r.Filter != "" || r.sparse.Load() ||
		!r.uniqueKey() {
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
	statement := "SELECT " + sample(
		">",
		near,
		"ASC",
		chunkRows-1,
	) + ", " + sample(
		"<=",
		far,
		"DESC",
		chunkRows,
	) + ", " + sample(
		"<=",
		far,
		"DESC",
		0,
	)
	var width, last int64
	err := r.stream(ctx, statement, []*Column{c, c, c}, func(keys value.Cells) error {
		nearEnd, nearOK := integer(keys.At(0))
		farStart, startOK := integer(keys.At(1))
		farEnd, endOK := integer(keys.At(2))
		if widest := 2 * int64(chunkRows); nearOK && nearEnd-near > widest {
			r.sparse.Store(true)
		} else if nearOK && startOK && endOK && farEnd-farStart <= widest {
			width, last = nearEnd-near, farEnd
		}
		return nil
	})
	var cuts []value.Cells
	for cut := near + width; width > 0 && cut <= last && len(cuts) < n; cut += width {
		cuts = append(cuts, value.Row(value.Of(value.Number, strconv.FormatInt(cut, 10))))
	}
	return cuts, err
}

// integer takes only those that leave room for arithmetic.
func integer(v value.Value) (int64, bool) {
	n, err := strconv.ParseInt(string(v.Bytes), 10, 64)
	return n, err == nil && n > math.MinInt64/4 && n < math.MaxInt64/4
}
