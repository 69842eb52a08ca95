package combine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/extsort"
	"github.com/reconcile/reconcile/reconcile/internal/load"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/resources"
	"github.com/reconcile/reconcile/reconcile/internal/work"
	"github.com/reconcile/reconcile/reconcile/option"
	"github.com/reconcile/reconcile/reconcile/value"
)

// keyedSource loads one dataset of a [Combination]: its records must have a key, and may lack columns.
type keyedSource struct {
	columns  *mapping.Mapping
	side     *mapping.Side
	loader   *load.Loader
	spelling option.Spelling
	// own is the side's selection without the columns that the dataset lacks. lacks marks those in the mapping.
	own   dataset.Selection
	lacks []bool
	// skipMissing leaves out the records that have no key, and skipped counts them.
	skipMissing bool
	skipped     int64
}

func newKeyedSource(run *resources.Set, m *mapping.Mapping, side *mapping.Side) *keyedSource {
	s := &keyedSource{
		columns:  m,
		side:     side,
		loader:   load.New(run, m, side),
		spelling: run.Spelling,
		own:      side.Selection,
	}
	s.own.Columns, s.own.Key = nil, make([]int, len(m.Key))
	for i, c := range m.Columns {
		s.lacks = append(s.lacks, c.Positions[slices.Index(m.Sides, side)] < 0)
		if s.lacks[i] {
			continue
		}
		k := slices.Index(m.Key, i)
		if k >= 0 {
			s.own.Key[k] = len(s.own.Columns)
		}
		s.own.Columns = append(s.own.Columns, side.Columns[i].Name)
	}
	return s
}

func (s *keyedSource) loadAll(ctx context.Context) error {
	return s.loader.Load(ctx, func(sink dataset.Sink) error {
		s.skipped = 0
		return s.scan(ctx, sink)
	})
}

// scan passes the records that have a key to sink, with NULL for the columns that the dataset lacks.
func (s *keyedSource) scan(ctx context.Context, sink dataset.Sink) error {
	if s.side.HasNoColumns() {
		return nil
	}
	var padded value.Cells
	return s.side.Dataset.Scan(ctx, s.own, func(cells value.Cells) error {
		for k, position := range s.own.Key {
			if !s.side.IsMissingKey(cells.At(position)) {
				continue
			}
			if s.skipMissing {
				s.skipped++
				return nil
			}
			return s.spelling.Errorf(
				"a record has no %s; --missing-key skip leaves out the records with no key",
				s.columns.KeyNames()[k],
			)
		}
		if len(s.own.Columns) < len(s.lacks) {
			padded = s.pad(padded[:0], cells)
			cells = padded
		}
		return sink(cells)
	})
}

// pad appends a row to dst, with NULL in each column that the dataset lacks.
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
	err := s.loader.Rows.Each(func(r extsort.Record) error {
		if bytes.Equal(r.Key(), last) {
			return work.ErrStop
		}
		last = append(last[:0], r.Key()...)
		return nil
	})
	if !errors.Is(err, work.ErrStop) {
		return err
	}
	// Only the dataset can name the line of a record, so scan it again and fail at the key's second record.
	var (
		seen          bool
		masked, typed value.Cells
		key           []byte
	)
	err = s.scan(ctx, func(cells value.Cells) error {
		cells = s.side.Typed(&typed, cells)
		key = s.columns.AppendKey(key[:0], cells)
		if !bytes.Equal(key, last) {
			return nil
		}
		if !seen {
			seen = true
			return nil
		}
		var parts []string
		for k, v := range s.columns.Mask(&masked, cells).Pick(nil, s.columns.Key).All() {
			parts = append(parts, s.columns.KeyNames()[k]+"="+v.String())
		}
		return &RepeatedKeyError{Key: strings.Join(parts, ", "), spelling: s.spelling}
	})
	if err == nil { // The table has changed since it was loaded, and no longer repeats the key.
		err = fmt.Errorf("%s: %w", s.side.Dataset, &RepeatedKeyError{spelling: s.spelling})
	}
	return err
}

// RepeatedKeyError is a key that a dataset has twice, in a mode that needs it once.
type RepeatedKeyError struct {
	// Key is the key as text, with masked values hidden. The message leaves it out, so that it can be logged.
	Key string

	spelling option.Spelling
}

// Error says how to avoid the repeat. It quotes no value.
func (e *RepeatedKeyError) Error() string {
	return e.spelling.Text(
		"a key is repeated; add fields to --on, or use union or merge, in which the earlier record ranks higher",
	)
}
