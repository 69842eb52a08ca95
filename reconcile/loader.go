package reconcile

import (
	"context"

	"golang.org/x/sys/cpu"

	"github.com/reconcile/reconcile/reconcile/internal/infer"
	"github.com/reconcile/reconcile/reconcile/value"
)

// keyMaker makes the keys of one side's rows. Each goroutine has its own.
type keyMaker struct {
	layout *layout
	side   *side
	key    []byte
	typed  value.Cells
}

func newKeyMaker(l *layout, s *side) keyMaker {
	// They work side by side, and small buffers would share a cache line.
	const buffer = 256
	return keyMaker{l, s, make([]byte, 0, buffer), make(value.Cells, 0, buffer)}
}

// addToKey appends a column's untyped value to the key, by the readings so far.
func (k *keyMaker) addToKey(i int, v value.Value) {
	k.typed = k.typed[:0]
	k.key = k.layout.columns[i].domain.AppendKey(k.key, k.side.typedValue(&k.typed, i, v))
}

// loader puts the rows of one side into a sorter, under their keys.
type loader struct {
	keyMaker
	env  *environment
	rows *sorter
	// keep, if set, picks the rows to hold by their key.
	keep func(key []byte) bool
	// raw holds a file's rows untyped, as a first reading must.
	raw bool
	// keysOnly holds no cells.
	keysOnly bool

	// read and bytes count what arrived, and reported how much of it the meter knows.
	read, reported, bytes int64
	_                     cpu.CacheLinePad
}

func (env *environment) newLoader(l *layout, s *side) *loader {
	return &loader{keyMaker: newKeyMaker(l, s), env: env, rows: env.memory.newSorter()}
}

// load replaces the loader's rows with those that read passes to its sink, and sorts them.
func (l *loader) load(ctx context.Context, read func(Sink) error) error {
	_, err := retry(ctx, func() (struct{}, error) { return struct{}{}, read(l.restart(ctx)) })
	if err != nil {
		return err
	}
	return l.finish(ctx)
}

// scan loads every row of a selection.
func (l *loader) scan(ctx context.Context, sel Selection) error {
	if l.side.hollow() {
		return nil
	}
	return l.load(ctx, func(sink Sink) error { return l.side.Dataset.Scan(ctx, sel, sink) })
}

func (l *loader) empty() {
	l.rows.reset()
	l.env.meter.done.Add(-l.reported)
	l.read, l.reported, l.bytes = 0, 0, 0
}

// restart drops the rows held, and returns the sink for a new try.
func (l *loader) restart(ctx context.Context) Sink {
	l.empty()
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
func (l *loader) count(ctx context.Context, row []byte) error {
	l.bytes += int64(len(row))
	if l.read++; l.read%reportEvery == 0 {
		return l.report(ctx)
	}
	return nil
}

// take holds a row, if it is wanted.
func (l *loader) take(cells value.Cells) error {
	switch l.key = l.key[:0]; {
	case !l.raw || l.side.text == nil:
		cells = l.side.typed(&l.typed, cells)
		l.key = l.layout.appendKey(l.key, cells)
	case len(l.layout.key) == 0:
		l.observe(cells)
		l.key = l.layout.appendContent(l.key, l.side.typed(&l.typed, cells))
	default:
		l.observe(cells)
		for _, i := range l.layout.key {
			l.addToKey(i, cells.At(i))
		}
	}
	if l.keep != nil && !l.keep(l.key) {
		return nil
	}
	if l.keysOnly {
		cells = nil
	}
	return l.rows.add(l.key, cells)
}

// observe notes what an untyped row shows. The first gives the guess at the key's type.
func (l *loader) observe(cells value.Cells) {
	if text := l.side.text; text != nil && !text.settled {
		if infer.Observe(text.evidence, cells); !text.guessed {
			text.guessed = true
			l.layout.guessKey(l.side)
		}
	}
}

func (l *loader) report(ctx context.Context) error {
	fresh := l.read - l.reported
	l.reported = l.read
	l.env.meter.done.Add(fresh)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return l.side.throttle(ctx, fresh)
}

// finish ends a try that succeeded.
func (l *loader) finish(ctx context.Context) error {
	if err := l.report(ctx); err != nil {
		return err
	}
	l.reported = 0
	return l.rows.finish()
}
