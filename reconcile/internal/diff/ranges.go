package diff

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/load"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/sizer"
	"github.com/reconcile/reconcile/reconcile/internal/work"
	"github.com/reconcile/reconcile/reconcile/value"
)

// rangeBatch is adjoining ranges of about chunkRows rows each, whose digests one statement asks for.
type rangeBatch struct {
	ranges    []dataset.Range
	chunkRows int
	// number is the batch's place in key order.
	number int
}

// unprovedRange is a range whose rows are to be compared.
type unprovedRange struct {
	dataset.Range
	// keys has each side's [dataset.Digest.Keys].
	keys [2]dataset.KeySet
}

// rangeRead is the state of one pair's reading by ranges.
type rangeRead struct {
	pair     *Comparison
	chunking dataset.Chunking
	sizer    *sizer.Sizer
}

// readRanges divides the key space into ranges while workers compare the batches that are ready.
func (c *Comparison) readRanges(ctx context.Context) error {
	a, b := c.columns.Sides[mapping.Source], c.columns.Sides[mapping.Target]
	r := rangeRead{
		c,
		c.readPlan.chunking,
		sizer.New(c.options.ChunkRows, max(a.Schema.RowBytes, b.Schema.RowBytes), a.Limiter),
	}
	workers := c.env.Workers
	if c.comparesKeysOnly() {
		// A further worker opens a connection to each side, which costs more than it saves for so many keys.
		const keysPerWorker = 2_500_000
		if rows := max(a.Schema.Rows, b.Schema.Rows); rows > 0 {
			workers = min(workers, int(rows/keysPerWorker)+1)
		}
		r.sizer = sizer.ForKeys(c.options.ChunkRows, workers, a.Limiter)
	}
	if c.comparesKeysOnly() && workers == 1 {
		// Looking for the next bounds meanwhile would open another connection too.
		w := c.newWorker(1)
		defer w.close()
		return r.eachBatch(ctx, func(b rangeBatch) error { return r.finishBatch(ctx, w, b) })
	}
	batches := make(chan rangeBatch)
	return work.Parallel(ctx, 1+workers, func(ctx context.Context, i int) error {
		if i == 0 {
			defer close(batches)
			return r.eachBatch(ctx, func(b rangeBatch) error {
				select {
				case batches <- b:
					return nil
				case <-ctx.Done():
					return context.Cause(ctx)
				}
			})
		}
		w := c.newWorker(1)
		defer w.close()
		for b := range batches {
			if err := r.finishBatch(ctx, w, b); err != nil {
				return err
			}
		}
		return nil
	})
}

// finishBatch compares a batch, and lets the checkpoint move past it.
func (r rangeRead) finishBatch(ctx context.Context, w *worker, b rangeBatch) error {
	w.keys = r.pair.pass.newKeyList()
	if err := r.pair.env.WithWorker(ctx, func() error { return r.compareBatch(ctx, w, b) }); err != nil {
		return err
	}
	found := w.flush()
	if end := b.ranges[len(b.ranges)-1].To; end != nil {
		r.pair.pass.advance(b.number, section{tally: found, keys: w.keys, next: end})
	}
	return nil
}

// eachBatch visits the batches in key order. When time is up it stops, and leaves the pass unfinished.
func (r rangeRead) eachBatch(ctx context.Context, visit func(rangeBatch) error) error {
	err := r.sendRanges(ctx, visit)
	r.pair.pass.unfinished = errors.Is(err, work.ErrStop)
	return work.IgnoreStop(err)
}

// sendRanges sends ranges that cover every key from the checkpoint on once. The bounds are the source's keys, and past
// its last one the target's, so that no range is large at the end. It returns [work.ErrStop] when time is up.
func (r rangeRead) sendRanges(ctx context.Context, visit func(rangeBatch) error) error {
	var (
		after     = r.pair.pass.checkpoint.Next
		sent      int
		pending   []dataset.Range
		chunkRows int
	)
	send := func(atLeast int) error {
		for len(pending) >= atLeast {
			if sent > 0 && r.pair.pass.outOfTime() {
				return work.ErrStop
			}
			n := min(len(pending), r.sizer.RangesPerStatement(chunkRows))
			if err := visit(rangeBatch{pending[:n:n], chunkRows, sent}); err != nil {
				return err
			}
			pending, sent = pending[n:], sent+1
		}
		return nil
	}
	for n := mapping.Source; n <= mapping.Target; {
		chunkRows = r.sizer.ChunkRows()
		boundaries, err := work.Retry(ctx, func() ([]value.Cells, error) {
			return r.chunking.Readers[n].Boundaries(ctx, after, chunkRows,
				r.pair.env.Workers*r.sizer.RangesPerStatement(chunkRows))
		})
		if err != nil {
			return fmt.Errorf("%s: %w", mapping.SideNames[n], err)
		}
		if len(boundaries) == 0 {
			n++
		}
		for _, boundary := range boundaries {
			pending, after = append(pending, dataset.Range{From: after, To: boundary}), boundary
		}
		if err := send(r.sizer.RangesPerStatement(chunkRows)); err != nil {
			return err
		}
	}
	pending = append(pending, dataset.Range{From: after})
	if err := send(1); err != nil || !r.nullableKey() {
		return err
	}
	pending = []dataset.Range{{Nulls: true}}
	return send(1)
}

func (r rangeRead) nullableKey() bool {
	return slices.ContainsFunc(r.pair.columns.Key, func(i int) bool {
		return r.pair.columns.Sides[mapping.Source].Columns[i].Nullable ||
			r.pair.columns.Sides[mapping.Target].Columns[i].Nullable
	})
}

func (r rangeRead) compareBatch(ctx context.Context, w *worker, b rangeBatch) (err error) {
	var toFetch []unprovedRange
	hashed := r.chunking.Digests && !b.ranges[0].Nulls && r.sizer.DigestsHelp()
	if hashed {
		toFetch, err = r.compareDigests(ctx, w, b)
		if err != nil {
			return err
		}
		r.sizer.ObserveDrift(len(toFetch), len(b.ranges))
	} else {
		for _, keys := range b.ranges {
			toFetch = append(toFetch, unprovedRange{Range: keys})
		}
	}
	for len(toFetch) > 0 {
		n := min(len(toFetch), r.sizer.RangesPerFetch(b.chunkRows))
		start, drifted := time.Now(), w.driftedKeys
		if err := r.fetch(ctx, w, toFetch[:n]); err != nil {
			return err
		}
		sourceRows, sourceBytes := w.loaders[mapping.Source].Received()
		targetRows, targetBytes := w.loaders[mapping.Target].Received()
		r.sizer.ObserveRows(sourceRows+targetRows, sourceBytes+targetBytes)
		if !hashed {
			r.sizer.ObserveStatement(n*b.chunkRows, time.Since(start))
			r.sizer.ObserveDrift(int(min(w.driftedKeys-drifted, int64(n))), n)
		}
		toFetch = toFetch[n:]
	}
	return nil
}

// fetch compares the rows of some ranges. Very large rows are read from one side at a time.
func (r rangeRead) fetch(ctx context.Context, w *worker, ranges []unprovedRange) error {
	env, rowBytes := r.pair.env, r.sizer.RowBytes()
	inTurn := env.InTurn(rowBytes)
	return env.WithRoomFor(ctx, rowBytes, func() error {
		return w.compare(ctx, func(ctx context.Context, n int, l *load.Loader) error {
			return inTurn(func() error {
				return l.Load(ctx, func(sink dataset.Sink) error { return r.readSide(ctx, n, ranges, sink) })
			})
		})
	})
}

// readSide passes on one side's rows of some ranges. It fetches only those that no digest has shown.
func (r rangeRead) readSide(ctx context.Context, n int, ranges []unprovedRange, sink dataset.Sink) error {
	var unknown []dataset.Range
	for _, unproved := range ranges {
		if unproved.keys[n] == nil {
			unknown = append(unknown, unproved.Range)
		} else if err := unproved.keys[n].Each(sink); err != nil {
			return err
		}
	}
	if unknown == nil {
		return nil
	}
	return r.chunking.Readers[n].Fetch(ctx, mergeAdjacent(unknown), sink)
}

// digests returns the source's and the target's digests of a batch.
func (r rangeRead) digests(ctx context.Context, b rangeBatch) (digests [2][]dataset.Digest, err error) {
	if both := r.chunking.DigestBoth; both != nil {
		return work.Retry(ctx, func() ([2][]dataset.Digest, error) { return both(ctx, b.ranges, b.chunkRows) })
	}
	err = mapping.OnBothSides(ctx, func(ctx context.Context, n int) (err error) {
		digests[n], err = work.Retry(ctx, func() ([]dataset.Digest, error) {
			return r.chunking.Readers[n].Digests(ctx, b.ranges, b.chunkRows)
		})
		return err
	})
	return digests, err
}

// compareDigests counts the rows of the ranges whose digests agree, and returns the other ranges.
func (r rangeRead) compareDigests(ctx context.Context, w *worker, b rangeBatch) (toFetch []unprovedRange, err error) {
	start := time.Now()
	digests, err := r.digests(ctx, b)
	if err != nil {
		return nil, err
	}
	err = mapping.OnBothSides(ctx, func(ctx context.Context, n int) error {
		var rows, size int64
		for _, d := range digests[n] {
			rows, size = rows+d.Rows, size+d.Bytes
		}
		r.sizer.ObserveRows(rows, size)
		return r.pair.columns.Sides[n].Throttle(ctx, rows)
	})
	if err != nil {
		return nil, err
	}
	r.sizer.ObserveStatement(len(b.ranges)*b.chunkRows, time.Since(start))
	for i, keys := range b.ranges {
		x, y := digests[mapping.Source][i], digests[mapping.Target][i]
		if x.Proves(y) {
			w.tally.agree(x.Rows)
			w.skipRange(r.chunking, keys, x.Rows)
			r.pair.env.Meter.Add(2 * x.Rows)
		} else {
			toFetch = append(toFetch, unprovedRange{keys, [2]dataset.KeySet{x.Keys, y.Keys}})
		}
	}
	return toFetch, nil
}

func mergeAdjacent(ranges []dataset.Range) []dataset.Range {
	joined := []dataset.Range{ranges[0]}
	for _, next := range ranges[1:] {
		if last := &joined[len(joined)-1]; bytes.Equal(last.To, next.From) {
			last.To = next.To
		} else {
			joined = append(joined, next)
		}
	}
	return joined
}
