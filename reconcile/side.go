package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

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

func (s *side) filtered() bool { return strings.TrimSpace(s.Where) != "" }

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

// absentKey reports whether a value is no part of a key. In a table, the empty string is one like any other.
func (s *side) absentKey(v value.Value) bool {
	return v.Kind == value.Null || s.text != nil && value.IsBlank(v.Bytes)
}
