package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sys/cpu"
	"golang.org/x/time/rate"

	"github.com/reconcile/reconcile/reconcile/value"
)

// side is one dataset of a layout.
type side struct {
	Input
	schema Schema
	// absent is why there is no such table. It is nil if there is one.
	absent error
	// names are the schema's columns after renaming.
	names []string
	// columns and selection are the dataset's own view of the layout's columns.
	columns   []Column
	selection Selection
	limiter   *rate.Limiter
	// given holds the types that the user has named, by position in the schema.
	given map[int]fileType
	// text is nil for a side whose cells all come typed.
	text *fileText
}

// describe reads an input's schema. With lenient set, a rename may name a column that it lacks.
func describe(ctx context.Context, in Input, lenient bool) (*side, error) {
	s := &side{Input: in, absent: ErrAbsent}
	if in.Dataset == nil {
		return s, nil
	}
	var err error
	if s.schema, err = retry(ctx, func() (Schema, error) { return in.Dataset.Describe(ctx) }); errors.Is(err, ErrAbsent) {
		s.absent = err
		return s, nil
	} else if err != nil {
		return nil, err
	}
	own := columnNames(s.schema.Columns)
	s.absent, s.names = nil, slices.Clone(own)
	for _, from := range slices.Sorted(maps.Keys(in.Rename)) {
		if i := findName(own, from); i >= 0 {
			s.names[i] = in.Rename[from]
		} else if !lenient && len(own) > 0 {
			return nil, unknownColumn("map", from, own)
		}
	}
	for i, name := range s.names {
		if slices.Index(s.names, name) != i {
			return nil, fmt.Errorf("%s has two columns named %q; rename one", in.Dataset, name)
		}
	}
	return s, nil
}

// hollow reports whether the side has neither rows nor columns: an absent table or an empty file.
func (s *side) hollow() bool { return len(s.schema.Columns) == 0 }

// label is the side's name in results.
func (s *side) label() string { return cmp.Or(s.Name, s.schema.Name) }

// throttle waits until the rate limit allows so many rows.
func (s *side) throttle(ctx context.Context, rows int64) error {
	for ; s.limiter != nil && rows > 0; rows -= int64(s.limiter.Burst()) {
		if err := s.limiter.WaitN(ctx, int(min(rows, int64(s.limiter.Burst())))); err != nil {
			return fmt.Errorf("wait for max_rows_per_second: %w", err)
		}
	}
	return nil
}

// loader puts the rows of one side into a sorter, under their keys.
type loader struct {
	env    *environment
	layout *layout
	side   *side
	rows   *sorter
	// keep, if set, picks the rows to hold by their key.
	keep func(key []byte) bool
	// raw holds a file's rows untyped, as a first reading must.
	raw bool
	// keysOnly holds no cells.
	keysOnly bool

	key   []byte
	typed value.Cells
	// read and bytes count what arrived, and reported how much of it the meter knows.
	read, reported, bytes int64
	_                     cpu.CacheLinePad
}

func (env *environment) newLoader(l *layout, s *side) *loader {
	// Loaders work side by side, and small buffers would share a cache line.
	const buffer = 256
	return &loader{env: env, layout: l, side: s, rows: env.memory.newSorter(), key: make([]byte, 0, buffer), typed: make(value.Cells, 0, buffer)}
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

// reportEvery is the number of rows between looks at the meter, the rate limit and the context.
const reportEvery = 512

// restart drops the rows held, and returns the sink for a new try.
func (l *loader) restart(ctx context.Context) Sink {
	l.rows.reset()
	l.env.meter.done.Add(-l.reported)
	l.read, l.reported, l.bytes = 0, 0, 0
	return func(cells value.Cells) error {
		l.bytes += int64(len(cells))
		if l.read++; l.read%reportEvery == 0 {
			if err := l.report(ctx); err != nil {
				return err
			}
		}
		if l.raw && l.side.text != nil {
			l.takeRaw(cells)
		} else {
			cells = l.side.typed(&l.typed, cells)
			l.key = l.layout.appendKey(l.key[:0], cells)
		}
		if l.keep != nil && !l.keep(l.key) {
			return nil
		}
		if l.keysOnly {
			cells = nil
		}
		return l.rows.add(l.key, cells)
	}
}

// takeRaw notes what an untyped row shows, and sets the key that it has by the readings so far.
func (l *loader) takeRaw(cells value.Cells) {
	text := l.side.text
	if !text.settled {
		value.Observe(text.evidence, cells)
		if l.read == 1 {
			l.layout.guessKey(l.side)
		}
	}
	if len(l.layout.key) == 0 {
		l.key = l.layout.appendContent(l.key[:0], l.side.typed(&l.typed, cells))
		return
	}
	l.key = l.key[:0]
	for _, i := range l.layout.key {
		l.typed = l.typed[:0]
		l.key = l.layout.columns[i].domain.AppendKey(l.key, l.side.typedValue(&l.typed, i, cells.At(i)))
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
