package memtable

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

var (
	_ dataset.Dataset    = (*Table)(nil)
	_ dataset.Finder     = (*Table)(nil)
	_ dataset.RowCounter = (*Table)(nil)
	_ dataset.Chunker    = (*Table)(nil)
	_ dataset.Zoned      = (*Table)(nil)
	_ dataset.Writable   = (*Table)(nil)
)

func (t *Table) String() string { return "memory:" + t.Name }

// Describe implements [dataset.Dataset].
func (t *Table) Describe(context.Context) (dataset.Schema, error) {
	return dataset.Schema{
		Name:     t.Name,
		Identity: fmt.Sprintf("%p", t),
		Columns:  t.Columns,
		Indexes:  t.Indexes,
		Rows:     int64(len(t.Rows())),
	}, nil
}

// Scan implements [dataset.Dataset].
func (t *Table) Scan(ctx context.Context, sel dataset.Selection, sink dataset.Sink) error {
	return view{t, t.Rows}.Scan(ctx, sel, sink)
}

// CanFind implements [dataset.Finder].
func (t *Table) CanFind(_ context.Context, sel dataset.Selection) (bool, error) {
	return t.isKeyOf(sel), nil
}

func (t *Table) isKeyOf(sel dataset.Selection) bool {
	return len(sel.Key) == 1 && sel.Columns[sel.Key[0]] == t.Columns[0].Name
}

// Find implements [dataset.Finder].
func (t *Table) Find(ctx context.Context, sel dataset.Selection, keys []value.Cells, sink dataset.Sink) error {
	return view{t, t.Rows}.Find(ctx, sel, keys, sink)
}

// Count implements [dataset.RowCounter].
func (t *Table) Count(ctx context.Context, sel dataset.Selection) (count int64, err error) {
	err = t.call(ctx, Count, func() error {
		rows, err := t.selected(t.Rows(), sel)
		count = int64(len(rows))
		return err
	})
	return count, err
}

// Instant implements [dataset.Zoned], for UTC.
func (t *Table) Instant(_ context.Context, clock time.Time) (time.Time, error) { return clock, nil }

// ZoneEffect implements [dataset.Zoned].
func (t *Table) ZoneEffect(context.Context, string) (dataset.ZoneEffect, error) {
	return dataset.ZoneEffect{}, nil
}

// Chunk implements [dataset.Chunker].
func (t *Table) Chunk(
	_ context.Context, sel dataset.Selection, peer dataset.Dataset, peerSel dataset.Selection,
) (dataset.Chunking, error) {
	other, ok := peer.(*Table)
	if !ok || !t.isKeyOf(sel) || !other.isKeyOf(peerSel) {
		return dataset.Chunking{Why: "only tables in memory are read by ranges, and only by their first column"}, nil
	}
	return dataset.Chunking{
		InValueOrder: true,
		Readers: [2]dataset.RangeReader{
			rangeReader{view{t, t.Rows}, sel},
			rangeReader{view{other, other.Rows}, peerSel},
		},
		Digests: !t.NoDigests && !other.NoDigests,
	}, nil
}

// view is a table as one reader sees it: its committed rows, or those of a transaction.
type view struct {
	*Table
	visible func() []Row
}

// read passes to sink the selected rows among those that pick returns.
func (v view) read(
	ctx context.Context, call Call, sel dataset.Selection, pick func([]Row) []Row, sink dataset.Sink,
) error {
	return v.call(ctx, call, func() error {
		rows, err := v.selected(pick(v.visible()), sel)
		if err != nil {
			return err
		}
		v.mu.Lock()
		v.sent[call] += len(rows)
		v.mu.Unlock()
		// No order is promised, so a caller that counts on key order should fail.
		for _, row := range slices.Backward(rows) {
			if err := sink(v.encode(row, sel.Columns)); err != nil {
				return err
			}
		}
		return nil
	})
}

func (v view) Scan(ctx context.Context, sel dataset.Selection, sink dataset.Sink) error {
	return v.read(ctx, Scan, sel, func(rows []Row) []Row { return rows }, sink)
}

func (v view) Find(ctx context.Context, sel dataset.Selection, keys []value.Cells, sink dataset.Sink) error {
	wanted := map[string]bool{}
	for _, key := range keys {
		wanted[decode(key)[0]] = true
	}
	pick := func(rows []Row) []Row {
		return slices.DeleteFunc(slices.Clone(rows), func(row Row) bool { return !wanted[row[0]] })
	}
	return v.read(ctx, Find, sel, pick, sink)
}

// rangeReader is a [dataset.RangeReader].
type rangeReader struct {
	view view
	sel  dataset.Selection
}

// within returns the rows of a range.
func within(rows []Row, keys dataset.Range) []Row {
	from, _ := search(rows, "0")
	to := len(rows)
	if keys.Nulls {
		return rows[:from]
	}
	if keys.From != nil {
		from, _ = search(rows, decode(keys.From)[0])
	}
	if keys.To != nil {
		to, _ = search(rows, decode(keys.To)[0])
	}
	return rows[from:max(from, to)]
}

func (r rangeReader) Boundaries(ctx context.Context, after value.Cells, step, n int) ([]value.Cells, error) {
	var bounds []value.Cells
	err := r.view.call(ctx, Boundaries, func() error {
		rows, err := r.view.selected(within(r.view.visible(), dataset.Range{From: after}), r.sel)
		for i, last := step, 0; i < len(rows) && len(bounds) < n; i += step {
			if rows[i][0] != rows[last][0] {
				bounds = append(bounds, value.Row(value.Of(value.Number, rows[i][0])))
				last = i
			}
		}
		return err
	})
	return bounds, err
}

func (r rangeReader) Digests(ctx context.Context, ranges []dataset.Range, _ int) ([]dataset.Digest, error) {
	var digests []dataset.Digest
	err := r.view.call(ctx, Digests, func() error {
		rows, err := r.view.selected(r.view.visible(), r.sel)
		for _, keys := range ranges {
			digests = append(digests, r.digest(within(rows, keys)))
		}
		return err
	})
	return digests, err
}

func (r rangeReader) digest(rows []Row) dataset.Digest {
	var cells value.Cells
	for _, row := range rows {
		cells = append(cells, r.view.encode(row, r.sel.Columns)...)
	}
	digest := dataset.Digest{Rows: int64(len(rows)), Bytes: int64(len(cells))}
	if !r.view.EmptySums {
		digest.Sum = fmt.Sprintf("%x", sha256.Sum256(cells))
	}
	return digest
}

func (r rangeReader) Fetch(ctx context.Context, ranges []dataset.Range, sink dataset.Sink) error {
	pick := func(rows []Row) (picked []Row) {
		for _, keys := range ranges {
			picked = append(picked, within(rows, keys)...)
		}
		return picked
	}
	return r.view.read(ctx, Fetch, r.sel, pick, sink)
}
