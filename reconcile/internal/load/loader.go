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
	columns *mapping.Mapping
	side    *mapping.Side
	key     []byte
	typed   value.Cells
}

func newKeyEncoder(m *mapping.Mapping, s *mapping.Side) keyEncoder {
	// Encoders work in parallel, and small buffers would share a cache line.
	const buffer = 256
	return keyEncoder{m, s, make([]byte, 0, buffer), make(value.Cells, 0, buffer)}
}

// addToKey parses a value of column i with the side's current parser, and appends it to the key.
func (k *keyEncoder) addToKey(i int, v value.Value) {
	k.typed = k.typed[:0]
	k.key = k.columns.Columns[i].Domain().AppendKey(k.key, k.side.TypedValue(&k.typed, i, v))
}

// Loader puts the rows of one side into a sorter, under their keys.
type Loader struct {
	keyEncoder
	run *resources.Set
	// Rows holds the loaded rows. The caller resets it when it has done with them.
	Rows *extsort.Sorter
	// keep, if set, picks the rows to hold by their key.
	keep func(key []byte) bool
	// keepText stores a file's rows unparsed, as a [FullScan] must, since their types are not yet known.
	keepText bool
	// KeysOnly stores each row's key without its cells.
	KeysOnly bool

	// read and bytes count the rows that have arrived and their size. reported is how many of those rows the
	// progress meter has been told of.
	read, reported, bytes int64
	_                     cpu.CacheLinePad
}

// New returns a loader with no rows.
func New(run *resources.Set, m *mapping.Mapping, s *mapping.Side) *Loader {
	return &Loader{keyEncoder: newKeyEncoder(m, s), run: run, Rows: run.Memory.NewSorter()}
}

// Load replaces the loader's rows with those that read passes to its sink, and sorts them. After a temporary failure
// it drops the rows and calls read again.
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

// Received returns the number of rows that the last read brought, and their size in bytes.
func (l *Loader) Received() (rows, size int64) { return l.read, l.bytes }

// clear drops the rows, and takes those of an unfinished read back off the progress meter.
func (l *Loader) clear() {
	l.Rows.Reset()
	l.run.Meter.Add(-l.reported)
	l.read, l.reported, l.bytes = 0, 0, 0
}

// Restart drops the rows held, and returns the sink for a new read. It is for a caller that runs and retries the
// read itself, and then calls [Loader.Finish].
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

// take computes a row's key, and adds the row to the sorter unless keep rejects it.
func (l *Loader) take(cells value.Cells) error {
	l.key = l.key[:0]
	switch {
	case !l.keepText || !l.side.HasText():
		cells = l.side.Typed(&l.typed, cells)
		l.key = l.columns.AppendKey(l.key, cells)
	case len(l.columns.Key) == 0:
		l.columns.Observe(l.side, cells)
		l.key = l.columns.AppendContent(l.key, l.side.Typed(&l.typed, cells))
	default:
		l.columns.Observe(l.side, cells)
		for _, i := range l.columns.Key {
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

// report updates the progress meter, and waits for the rate limit. It fails if the context has ended.
func (l *Loader) report(ctx context.Context) error {
	fresh := l.read - l.reported
	l.reported = l.read
	l.run.Meter.Add(fresh)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return l.side.Throttle(ctx, fresh)
}

// Finish ends a read that succeeded, and sorts the rows.
func (l *Loader) Finish(ctx context.Context) error {
	if err := l.report(ctx); err != nil {
		return err
	}
	l.reported = 0
	return l.Rows.Finish()
}
