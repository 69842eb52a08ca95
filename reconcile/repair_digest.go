package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/reconcile/reconcile/reconcile/value"
)

// fill is a batch of inserts that holds every row of some key ranges of the source.
// Digests then stand in for both readings: if the ranges are empty in the target,
// and afterwards hash as the source's just did, the target holds exactly the source's rows.
type fill struct {
	ranges  []Range
	digests []Digest
	chunks  [][]Change
}

// fillStep is the number of rows in each of a fill's ranges.
const fillStep = 2000

// mayFill reports whether the step's batches can be fills, should their keys turn out to adjoin.
func (s *step) mayFill() bool {
	return s.kind == Missing && s.route.split.Digests && s.undo == nil && !s.traits.Irreversible && len(s.traits.SelfLinks) == 0 &&
		s.window == nil && !slices.ContainsFunc(s.layout.sides, func(side *side) bool { return side.selection.Where != "" })
}

// planFill makes a batch a fill if the source has no other rows between its first key and end.
func (s *step) planFill(ctx context.Context, b *writeBatch, end value.Cells) error {
	f, checked := &fill{}, s.newOutcome()
	defer checked.release()
	rows := 0
	err := s.inChunks(b.findings, &checked, func(c *chunk) error {
		for i := range c.findings {
			if rows++; rows%fillStep == 1 {
				f.ranges = append(f.ranges, Range{From: c.findings[i].rows[source].Pick(nil, s.layout.key), To: end})
			}
		}
		f.chunks = append(f.chunks, c.detach())
		return nil
	})
	if err != nil || checked.written != b.size {
		return err
	}
	for i := range f.ranges[1:] {
		f.ranges[i].To = f.ranges[i+1].From
	}
	f.digests, err = retry(ctx, func() ([]Digest, error) { return s.route.split.Readers[source].Digests(ctx, f.ranges, fillStep) })
	if errors.Is(err, ErrBound) {
		return nil
	} else if err != nil {
		return fmt.Errorf("source: %w", err)
	}
	// Adjoining ranges that all hold rows are in the server's order, and so do not overlap.
	for i, digest := range f.digests {
		if digest.Sum == "" || digest.Rows != int64(min(fillStep, rows-i*fillStep)) {
			return nil
		}
	}
	b.fill, b.freshUntil = f, time.Now().Add(freshFor)
	return s.layout.sides[source].throttle(ctx, b.size)
}

// applyFill writes a fill. Short of proof it asks for a rollback, and the step goes on row by row.
func (s *step) applyFill(ctx context.Context, tx Transaction, b *writeBatch, o *outcome) error {
	holds := func(agrees func(target, source Digest) bool) error {
		digests, err := tx.Digests(ctx, s.route.split.Readers[target], b.fill.ranges, fillStep)
		if errors.Is(err, ErrBound) || err == nil && !slices.EqualFunc(digests, b.fill.digests, agrees) {
			s.fills.Store(false)
			return errStale
		}
		return err
	}
	if err := holds(func(target, _ Digest) bool { return target.Rows == 0 && target.Sum != "" }); err != nil {
		return err
	}
	refused := false
	for _, changes := range b.fill.chunks {
		if err := tx.Apply(ctx, changes, func(int, Refusal) { refused = true }); err != nil {
			return err
		}
	}
	if o.written = b.size; !refused {
		b.sent()
	}
	return holds(func(target, source Digest) bool {
		return !refused && target.Sum == source.Sum && target.Rows == source.Rows
	})
}
