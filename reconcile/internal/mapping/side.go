package mapping

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/work"
	"github.com/reconcile/reconcile/reconcile/naming"
	"github.com/reconcile/reconcile/reconcile/option"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Side is one dataset of a [Mapping], with its options and its schema.
type Side struct {
	option.Input
	Schema dataset.Schema
	// Absent is why there is no such table. It is nil if there is one.
	Absent error
	// names are the schema's columns after renaming.
	names []string
	// Columns has the mapping's columns as this dataset names and types them, and Selection reads them. Both are set
	// by [Mapping.Narrow].
	Columns   []dataset.Column
	Selection dataset.Selection
	// Limiter caps the rows read per second. It is nil where there is no limit.
	Limiter *rate.Limiter
	// namedTypes holds the types that the user has named, by position in the schema.
	namedTypes map[int]fileType
	// text is nil for a side whose cells all come typed.
	text *fileText
}

// Describe reads an input's schema, and applies its renames. A table that does not exist is no error: see
// [Side.Absent]. With lenient set, a rename may name a column that the input lacks.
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
	}
	if err != nil {
		return nil, err
	}
	own := dataset.ColumnNames(s.Schema.Columns)
	s.Absent, s.names = nil, slices.Clone(own)
	for _, from := range slices.Sorted(maps.Keys(in.Rename)) {
		i := naming.Find(own, from)
		if i >= 0 {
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

// Filtered reports whether an SQL condition limits the side's rows.
func (s *Side) Filtered() bool { return strings.TrimSpace(s.Where) != "" }

// Label is the side's name in results.
func (s *Side) Label() string { return cmp.Or(s.Name, s.Schema.Name) }

// Throttle waits until the side's rate limit, if it has one, allows the given number of rows.
func (s *Side) Throttle(ctx context.Context, rows int64) error {
	for ; s.Limiter != nil && rows > 0; rows -= int64(s.Limiter.Burst()) {
		// The limiter's own wait would fail before a deadline, and not with its cause.
		turn := s.Limiter.ReserveN(time.Now(), int(min(rows, int64(s.Limiter.Burst()))))
		if err := work.Sleep(ctx, turn.Delay()); err != nil {
			turn.Cancel()
			return err
		}
	}
	return nil
}

// IsMissingKey reports whether a key column's value counts as absent: NULL, or blank text in a file. In a table, the
// empty string is a key like any other.
func (s *Side) IsMissingKey(v value.Value) bool {
	return v.Kind == value.Null || s.text != nil && value.IsBlank(v.Bytes)
}
