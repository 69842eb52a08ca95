package load

import (
	"context"

	"golang.org/x/sys/cpu"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/extsort"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/resources"
	"github.com/reconcile/reconcile/reconcile/internal/work"
	"github.com/reconcile/reconcile/reconcile/value"
)

// keyEncoder makes the keys of one side's rows. Each goroutine has its own.
type keyEncoder struct {
	layout *mapping.Mapping
	side   *mapping.Side
	key    []byte
	typed  value.Cells
}

func newKeyEncoder(l *mapping.Mapping, s *mapping.Side) keyEncoder {
	// They work side by side, and small buffers would share a cache line.
	const buffer = 256
	return keyEncoder{l, s, make([]byte, 0, buffer), make(value.Cells, 0, buffer)}
}

// addToKey appends a column's untyped value to the key, by the readings so far.
func (k *keyEncoder) addToKey(i int, v value.Value) {
	k.typed = k.typed[:0]
	k.key = k.layout.Columns[i].Domain().AppendKey(k.key, k.side.TypedValue(&k.typed, i, v))
}

// Loader puts the rows of one side into a sorter, under their keys.
type Loader struct {
	keyEncoder
	env  *resources.Set
	Rows *extsort.Sorter
	// keep, if set, picks the rows to hold by their key.
	keep func(key []byte) bool
	// raw holds a file's rows untyped, as a first reading must.
	raw bool
	// KeysOnly holds no cells.
	KeysOnly bool

	// read and bytes count what arrived, and reported how much of it the meter knows.
	read, reported, bytes int64
	_                     cpu.CacheLinePad
}

// New returns a loader with no rows.
func New(env *resources.Set, l *mapping.Mapping, s *mapping.Side) *Loader {
	return &Loader{keyEncoder: newKeyEncoder(l, s), env: env, Rows: env.Memory.NewSorter()}
}

// Load replaces the loader's rows with those that read passes to its sink, and sorts them.
func (l *Loader) Load(ctx context.Context, read func(dataset.Sink) error) error {
	if err := work.RetryCall(ctx, func() error { return read(l.Restart(ctx)) }); err != nil {
		return err
	}
	return l.Finish(ctx)
}

// Scan loads every row of a selection.
func (l *Loader) Scan(ctx context.Context, sel dataset.Selection) error {
	if l.side.HasNoColumns() {
		return nil
	}
	return l.Load(ctx, func(sink dataset.Sink) error { return l.side.Dataset.Scan(ctx, sel, sink) })
}

// Received returns the number of rows that the last reading brought, and their size in bytes.
func (l *Loader) Received() (rows, size int64) { return l.read, l.bytes }

func (l *Loader) clear() {
	l.Rows.Reset()
	l.env.Meter.Add(-l.reported)
	l.read, l.reported, l.bytes = 0, 0, 0
}

// Restart drops the rows held, and returns the sink for a new try.
func (l *Loader) Restart(ctx context.Context) dataset.Sink {
	l.clear()
	return func(cells value.Cells) error {
		if err := l.count(ctx, cells); err != nil {
			return err
		}
		return l.take(cells)
	}
}

// reportEvery is the number of rows between looks at the meter, the rate limit and the context.
const reportEvery = 512

// count notes that a row has arrived. It may run at the same time as take.
func (l *Loader) count(ctx context.Context, row []byte) error {
	l.bytes += int64(len(row))
	l.read++
	if l.read%reportEvery == 0 {
		return l.report(ctx)
	}
	return nil
}

// take holds a row, if it is wanted.
func (l *Loader) take(cells value.Cells) error {
	l.key = l.key[:0]
	switch {
	case !l.raw || !l.side.HasText():
		cells = l.side.Typed(&l.typed, cells)
		l.key = l.layout.AppendKey(l.key, cells)
	case len(l.layout.Key) == 0:
		l.layout.Observe(l.side, cells)
		l.key = l.layout.AppendContent(l.key, l.side.Typed(&l.typed, cells))
	default:
		l.layout.Observe(l.side, cells)
		for _, i := range l.layout.Key {
			l.addToKey(i, cells.At(i))
		}
	}
	if l.keep != nil && !l.keep(l.key) {
		return nil
	}
	if l.KeysOnly {
		cells = nil
	}
	return l.Rows.Add(l.key, cells)
}

func (l *Loader) report(ctx context.Context) error {
	fresh := l.read - l.reported
	l.reported = l.read
	l.env.Meter.Add(fresh)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return l.side.Throttle(ctx, fresh)
}

// Finish ends a try that succeeded.
func (l *Loader) Finish(ctx context.Context) error {
	if err := l.report(ctx); err != nil {
		return err
	}
	l.reported = 0
	return l.Rows.Finish()
}
