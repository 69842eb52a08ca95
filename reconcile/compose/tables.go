package compose

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// tables is a union that has no file among its shards.
type tables struct{ *union }

// The abilities of a dataset are optional to the core, so a changed signature would otherwise turn one off in silence.
var _ interface {
	dataset.Finder
	dataset.Chunker
	dataset.Bucketer
	dataset.Estimator
	dataset.RowCounter
	dataset.Zoned
	dataset.LocalClock
	dataset.Tracked
} = tables{}

// inTurn returns a sink that several shards may call at once.
func inTurn(sink dataset.Sink) dataset.Sink {
	var mu sync.Mutex
	return func(row value.Cells) error {
		mu.Lock()
		defer mu.Unlock()
		return sink(row)
	}
}

func (u tables) CanFind(ctx context.Context, sel dataset.Selection) (bool, error) {
	for _, m := range u.shards {
		if can, err := m.CanFind(ctx, sel); !can {
			return false, err
		}
	}
	return true, nil
}

// Find asks every shard that could have a key, so that one which two of them share is seen to repeat.
func (u tables) Find(ctx context.Context, sel dataset.Selection, keys []value.Cells, sink dataset.Sink) error {
	sink = inTurn(sink)
	return each(ctx, u.shards, func(ctx context.Context, _ int, m *shard) error {
		return m.Find(ctx, sel, keys, sink)
	})
}

// askEach calls ask with each shard's ability, and its part in a selection.
func askEach[T any](
	ctx context.Context, u tables, sel dataset.Selection, ask func(context.Context, *shard, T, *selection) error,
) error {
	return each(ctx, u.shards, func(ctx context.Context, _ int, m *shard) error {
		able, err := ability[T](m)
		if err != nil {
			return err
		}
		s, err := m.selection(ctx, sel)
		if err != nil {
			return err
		}
		err = ask(ctx, m, able, s)
		reason, untracked := errors.AsType[dataset.Untracked](err)
		if untracked && !errors.As(err, new(sinkError)) && len(u.shards) > 1 {
			return dataset.Untracked(fmt.Sprintf("%s (%s)", reason, m.Name))
		}
		return err
	})
}

// sinkError is an error that came from a caller's sink, and is no shard's.
type sinkError struct{ error }

func (e sinkError) Unwrap() error { return e.error }

func (u tables) Count(ctx context.Context, sel dataset.Selection) (int64, error) {
	var total atomic.Int64
	err := askEach(ctx, u, sel, func(ctx context.Context, _ *shard, counter dataset.RowCounter, s *selection) error {
		rows, err := counter.Count(ctx, s.own)
		total.Add(rows)
		return err
	})
	return total.Load(), err
}

// Instant goes by the first shard's zone.
func (u tables) Instant(ctx context.Context, clock time.Time) (time.Time, error) {
	zoned, err := ability[dataset.Zoned](u.shards[0])
	if err != nil {
		return clock, err
	}
	return zoned.Instant(ctx, clock)
}

// ZoneEffect is one that no table has, if the shards do not all have the same.
func (u tables) ZoneEffect(ctx context.Context, condition string) (dataset.ZoneEffect, error) {
	effects := make([]dataset.ZoneEffect, len(u.shards))
	err := askEach(ctx, u, dataset.Selection{},
		func(ctx context.Context, m *shard, zoned dataset.Zoned, _ *selection) (err error) {
			effects[m.number], err = zoned.ZoneEffect(ctx, condition)
			return err
		})
	for i, effect := range effects {
		if effect.Shift != effects[0].Shift {
			return dataset.ZoneEffect{
				Shift: effects[0].Shift + " and " + effect.Shift,
				Zones: fmt.Sprintf("%s for %s, and %s for %s",
					effects[0].Zones, u.shards[0].Name, effect.Zones, u.shards[i].Name),
			}, err
		}
	}
	return effects[0], err
}

// CutoffOffset is the least of the shards', so that the other side's window covers them all.
func (u tables) CutoffOffset(ctx context.Context, window dataset.Window) (time.Duration, error) {
	offsets := make([]time.Duration, len(u.shards))
	err := askEach(ctx, u, dataset.Selection{Since: &window},
		func(ctx context.Context, m *shard, clock dataset.LocalClock, s *selection) (err error) {
			offsets[m.number], err = clock.CutoffOffset(ctx, *s.own.Since)
			return err
		})
	return slices.Min(offsets), err
}

func (u tables) MarkVersions(ctx context.Context, sel dataset.Selection) (dataset.Mark, error) {
	mark := dataset.Mark{Shards: make([]dataset.Mark, len(u.shards))}
	return mark, askEach(ctx, u, sel, func(ctx context.Context, m *shard, t dataset.Tracked, s *selection) error {
		var err error
		mark.Shards[m.number], err = t.MarkVersions(ctx, s.own)
		return err
	})
}

// MarkColumn gives each shard a mark of its own, since their clocks or counters need not agree.
func (u tables) MarkColumn(
	ctx context.Context, sel dataset.Selection, column string, overlap dataset.Overlap,
) (dataset.Mark, error) {
	mark := dataset.Mark{Column: column, Shards: make([]dataset.Mark, len(u.shards))}
	return mark, askEach(ctx, u, sel, func(ctx context.Context, m *shard, t dataset.Tracked, s *selection) error {
		own, err := m.ownColumn(ctx, column)
		if err == nil {
			mark.Shards[m.number], err = t.MarkColumn(ctx, s.own, own, overlap)
		}
		return err
	})
}

func (u tables) ChangedKeys(
	ctx context.Context, sel dataset.Selection, from, to dataset.Mark, sink dataset.Sink,
) error {
	if len(from.Shards) != len(u.shards) {
		return dataset.Untracked("it had other sources last time")
	}
	pass := inTurn(func(key value.Cells) error {
		if err := sink(key); err != nil {
			return sinkError{err}
		}
		return nil
	})
	return askEach(ctx, u, sel, func(ctx context.Context, m *shard, t dataset.Tracked, s *selection) error {
		if len(s.own.Key) == 0 {
			return dataset.Untracked("its key has only constants")
		}
		return t.ChangedKeys(ctx, s.own, from.Shards[m.number], to.Shards[m.number], s.key.filling(pass))
	})
}
