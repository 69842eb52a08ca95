package reconcile

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/reconcile/reconcile/reconcile/value"
)

// batch is adjoining ranges of about step rows each, whose digests one statement asks for.
type batch struct {
	ranges []Range
	step   int
}

// rangeRead is the state of one pair's reading by ranges.
type rangeRead struct {
	*comparison
	Split
	pace *pace
}

// readRanges cuts the key space while workers compare the batches that are ready.
func (c *comparison) readRanges(ctx context.Context) error {
	a, b := c.layout.sides[source], c.layout.sides[target]
	r := rangeRead{c, c.route.split, newPace(c.pair.ChunkRows, max(a.schema.RowBytes, b.schema.RowBytes), a.limiter)}
	batches := make(chan batch)
	return together(ctx, 1+c.env.workers, func(ctx context.Context, i int) error {
		if i == 0 {
			defer close(batches)
			return r.cut(ctx, batches)
		}
		w := c.newWorker(1)
		defer w.close()
		for next := range batches {
			if err := c.env.inSlot(ctx, func() error { return r.compareBatch(ctx, w, next) }); err != nil {
				return err
			}
		}
		return nil
	})
}

// cut sends ranges that cover every key once. The bounds are the source's keys,
// and past its last one the target's, so that no range is large at the end.
func (r rangeRead) cut(ctx context.Context, batches chan<- batch) error {
	var (
		after   value.Cells
		pending []Range
		step    int
	)
	send := func(atLeast int) error {
		for len(pending) >= atLeast {
			n := min(len(pending), r.pace.rangesPerStatement(step))
			select {
			case batches <- batch{pending[:n:n], step}:
				pending = pending[n:]
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}
		return nil
	}
	for n := source; n <= target; {
		step = r.pace.step()
		cuts, err := retry(ctx, func() ([]value.Cells, error) {
			return r.Readers[n].Cuts(ctx, after, step, r.env.workers*r.pace.rangesPerStatement(step))
		})
		if err != nil {
			return fmt.Errorf("%s: %w", sideNames[n], err)
		}
		if len(cuts) == 0 {
			n++
		}
		for _, cut := range cuts {
			pending, after = append(pending, Range{From: after, To: cut}), cut
		}
		if err := send(r.pace.rangesPerStatement(step)); err != nil {
			return err
		}
	}
	pending = append(pending, Range{From: after})
	if err := send(1); err != nil || !r.nullableKey() {
		return err
	}
	pending = []Range{{Nulls: true}}
	return send(1)
}

func (r rangeRead) nullableKey() bool {
	return slices.ContainsFunc(r.layout.key, func(i int) bool {
		return r.layout.sides[source].columns[i].Nullable || r.layout.sides[target].columns[i].Nullable
	})
}

func (r rangeRead) compareBatch(ctx context.Context, w *worker, b batch) (err error) {
	suspects, hashed := b.ranges, r.Digests && !b.ranges[0].Nulls && r.pace.digestsPay()
	if hashed {
		if suspects, err = r.sift(ctx, w, b); err != nil {
			return err
		}
		r.pace.sawDrift(len(suspects), len(b.ranges))
	}
	for len(suspects) > 0 {
		n := min(len(suspects), r.pace.rangesPerFetch(b.step))
		start, drifted, ranges := time.Now(), w.driftedKeys, joinAdjoining(suspects[:n])
		err := w.compare(ctx, func(ctx context.Context, n int, l *loader) error {
			return l.load(ctx, func(sink Sink) error { return r.Readers[n].Fetch(ctx, ranges, sink) })
		})
		if err != nil {
			return err
		}
		a, z := w.loaders[source], w.loaders[target]
		r.pace.sawRows(a.read+z.read, a.bytes+z.bytes)
		if !hashed {
			r.pace.sawStatement(n*b.step, time.Since(start))
			r.pace.sawDrift(int(min(w.driftedKeys-drifted, int64(n))), n)
		}
		suspects = suspects[n:]
	}
	return nil
}

// sift counts the rows of the ranges whose digests agree, and returns the other ranges.
func (r rangeRead) sift(ctx context.Context, w *worker, b batch) (suspects []Range, err error) {
	var digests [2][]Digest
	start := time.Now()
	err = onBothSides(ctx, func(ctx context.Context, n int) (err error) {
		digests[n], err = retry(ctx, func() ([]Digest, error) { return r.Readers[n].Digests(ctx, b.ranges, b.step) })
		if err != nil {
			return err
		}
		var rows, size int64
		for _, d := range digests[n] {
			rows, size = rows+d.Rows, size+d.Bytes
		}
		r.pace.sawRows(rows, size)
		return r.layout.sides[n].throttle(ctx, rows)
	})
	if err != nil {
		return nil, err
	}
	r.pace.sawStatement(len(b.ranges)*b.step, time.Since(start))
	for i, keys := range b.ranges {
		if x, y := digests[source][i], digests[target][i]; x.Sum != "" && x.Sum == y.Sum && x.Rows == y.Rows {
			w.tally.agree(x.Rows)
			r.env.meter.done.Add(2 * x.Rows)
		} else {
			suspects = append(suspects, keys)
		}
	}
	return suspects, nil
}

func joinAdjoining(ranges []Range) []Range {
	joined := []Range{ranges[0]}
	for _, next := range ranges[1:] {
		if last := &joined[len(joined)-1]; bytes.Equal(last.To, next.From) {
			last.To = next.To
		} else {
			joined = append(joined, next)
		}
	}
	return joined
}
