package mapping

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/time/rate"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/work"
	"github.com/reconcile/reconcile/reconcile/naming"
	"github.com/reconcile/reconcile/reconcile/option"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Side is one dataset of a layout.
type Side struct {
	option.Input
	Schema dataset.Schema
	// Absent is why there is no such table. It is nil if there is one.
	Absent error
	// names are the schema's columns after renaming.
	names []string
	// Columns and selection are the dataset's own view of the layout's columns.
	Columns   []dataset.Column
	Selection dataset.Selection
	Limiter   *rate.Limiter
	// given holds the types that the user has named, by position in the schema.
	given map[int]fileType
	// text is nil for a side whose cells all come typed.
	text *fileText
}

// Describe reads an input's schema. With lenient set, a rename may name a column that it lacks.
func Describe(ctx context.Context, in option.Input, lenient bool) (*Side, error) {
	s := &Side{Input: in, Absent: dataset.ErrAbsent}
	if in.Dataset == nil {
		return s, nil
	}
	var err error
	s.Schema, err = work.Retry(ctx, func() (dataset.Schema, error) { return in.Dataset.Describe(ctx) })
	if errors.Is(err, dataset.ErrAbsent) {
		s.Absent = err
		return s, nil
	} else if err != nil {
		return nil, err
	}
	own := dataset.ColumnNames(s.Schema.Columns)
	s.Absent, s.names = nil, slices.Clone(own)
	for _, from := range slices.Sorted(maps.Keys(in.Rename)) {
		if i := naming.Find(own, from); i >= 0 {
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

// HasNoColumns reports whether the side has neither rows nor columns: an absent table or an empty file.
func (s *Side) HasNoColumns() bool { return len(s.Schema.Columns) == 0 }

func (s *Side) Filtered() bool { return strings.TrimSpace(s.Where) != "" }

// Label is the side's name in results.
func (s *Side) Label() string { return cmp.Or(s.Name, s.Schema.Name) }

// Throttle waits until the rate limit allows so many rows.
func (s *Side) Throttle(ctx context.Context, rows int64) error {
	for ; s.Limiter != nil && rows > 0; rows -= int64(s.Limiter.Burst()) {
		if err := s.Limiter.WaitN(ctx, int(min(rows, int64(s.Limiter.Burst())))); err != nil {
			return fmt.Errorf("wait for max_rows_per_second: %w", err)
		}
	}
	return nil
}

// IsMissingKey reports whether a value is no part of a key. In a table, the empty string is one like any other.
func (s *Side) IsMissingKey(v value.Value) bool {
	return v.Kind == value.Null || s.text != nil && value.IsBlank(v.Bytes)
}
