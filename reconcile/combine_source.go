package reconcile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile/value"
)

// keyedSource loads one dataset of a [Combination]: its records must have a key, and may lack columns.
type keyedSource struct {
	*loader
	// own is the side's selection without the columns that it lacks, which lacks marks.
	own   Selection
	lacks []bool
	// skipMissing leaves out the records that have no key, and skipped counts them.
	skipMissing bool
	skipped     int64
}

func newKeyedSource(l *loader, skipMissing bool) *keyedSource {
	s := &keyedSource{loader: l, own: l.side.selection, skipMissing: skipMissing}
	s.own.Columns, s.own.Key = nil, make([]int, len(l.layout.key))
	for i, c := range l.layout.columns {
		if s.lacks = append(s.lacks, c.at[slices.Index(l.layout.sides, l.side)] < 0); s.lacks[i] {
			continue
		}
		if k := slices.Index(l.layout.key, i); k >= 0 {
			s.own.Key[k] = len(s.own.Columns)
		}
		s.own.Columns = append(s.own.Columns, l.side.columns[i].Name)
	}
	return s
}

func (s *keyedSource) loadAll(ctx context.Context) error {
	return s.load(ctx, func(sink Sink) error {
		s.skipped = 0
		return s.scan(ctx, sink)
	})
}

// scan passes the records that have a key to sink, with NULL for the columns that the dataset lacks.
func (s *keyedSource) scan(ctx context.Context, sink Sink) error {
	if s.side.hollow() {
		return nil
	}
	var padded value.Cells
	return s.side.Dataset.Scan(ctx, s.own, func(cells value.Cells) error {
		for k, position := range s.own.Key {
			if !s.side.absentKey(cells.At(position)) {
				continue
			}
			if s.skipMissing {
				s.skipped++
				return nil
			}
			return fmt.Errorf("a record has no %s; --missing-key skip leaves out the records with no key", s.layout.keyNames()[k])
		}
		if len(s.own.Columns) < len(s.lacks) {
			padded = s.pad(padded[:0], cells)
			cells = padded
		}
		return sink(cells)
	})
}

func (s *keyedSource) pad(dst, cells value.Cells) value.Cells {
	for _, lacks := range s.lacks {
		var v value.Value
		if !lacks {
			v, cells = cells.Next()
		}
		dst = dst.Append(v.Kind, v.Bytes)
	}
	return dst
}

// refuseRepeats fails if the loaded records have a key twice.
func (s *keyedSource) refuseRepeats(ctx context.Context) error {
	var last []byte
	err := s.rows.each(func(r record) error {
		if bytes.Equal(r.key(), last) {
			return errEnough
		}
		last = append(last[:0], r.key()...)
		return nil
	})
	if !errors.Is(err, errEnough) {
		return err
	}
	// Only the dataset knows a record's place, so it is read up to the key's second record.
	var (
		seen   bool
		hidden value.Cells
	)
	err = s.scan(ctx, func(cells value.Cells) error {
		cells = s.side.typed(&s.typed, cells)
		if s.key = s.layout.appendKey(s.key[:0], cells); !bytes.Equal(s.key, last) {
			return nil
		}
		if !seen {
			seen = true
			return nil
		}
		var parts []string
		for k, v := range s.layout.hide(&hidden, cells).Pick(nil, s.layout.key).All() {
			parts = append(parts, s.layout.keyNames()[k]+"="+v.String())
		}
		return &RepeatedKeyError{Key: strings.Join(parts, ", ")}
	})
	if err == nil { // A live table has lost the repeat since.
		err = fmt.Errorf("%s: %w", s.side.Dataset, &RepeatedKeyError{})
	}
	return err
}
