package compose

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// groupRanges is the key ranges of a union, which go through its groups in turn. A bound is a whole key, whose
// constants name its group.
type groupRanges struct {
	groups []*group
	// rows is the union's count of each shard's rows.
	rows []atomic.Int64
}

// groupOf returns the position of a bound's group.
func (r *groupRanges) groupOf(bound value.Cells) (int, error) {
	var scratch []byte
	at := slices.IndexFunc(r.groups, func(g *group) bool { return g.key.fits(bound, &scratch) })
	if at < 0 {
		return 0, dataset.ErrBound
	}
	return at, nil
}

// pieces is the parts of some ranges that lie in one group.
type pieces struct {
	*group
	ranges []dataset.Range
	// positions holds the place of each one's range among those that were cut.
	positions []int
}

// cut divides ranges among the groups that they touch.
func (r *groupRanges) cut(ranges []dataset.Range) (cut []pieces, err error) {
	cut = make([]pieces, len(r.groups))
	for position, keys := range ranges {
		first, last := 0, len(r.groups)-1
		if keys.From != nil {
			first, err = r.groupOf(keys.From)
		}
		if keys.To != nil && err == nil {
			last, err = r.groupOf(keys.To)
		}
		if err != nil {
			return nil, err
		}
		for i := first; i <= last; i++ {
			g, piece := r.groups[i], dataset.Range{Nulls: keys.Nulls}
			if i == first {
				piece.From = g.key.strip(keys.From)
			}
			if i == last {
				piece.To = g.key.strip(keys.To)
			}
			cut[i] = pieces{g, append(cut[i].ranges, piece), append(cut[i].positions, position)}
		}
	}
	return slices.DeleteFunc(cut, func(p pieces) bool { return p.group == nil }), nil
}

// Digests proves nothing, since only both sides together can: see [dataset.Chunking.DigestBoth].
func (r *groupRanges) Digests(_ context.Context, ranges []dataset.Range, _ int) ([]dataset.Digest, error) {
	return make([]dataset.Digest, len(ranges)), nil
}

func (g *group) parts() (parts []*part) {
	for _, c := range g.classes {
		parts = append(parts, c.parts...)
	}
	return parts
}

type sourceReader struct{ *groupRanges }

// Boundaries takes a group's bounds from its shard, and past that one's last key from the target. Several shards
// have no common order but the target's, so theirs all come from the target.
func (r sourceReader) Boundaries(
	ctx context.Context, after value.Cells, chunkRows, n int,
) (bounds []value.Cells, err error) {
	first := 0
	if after != nil {
		if first, err = r.groupOf(after); err != nil {
			return nil, err
		}
	}
	for _, g := range r.groups[first:] {
		if parts := g.parts(); len(parts) == 1 {
			bounds, err = parts[0].Readers[0].Boundaries(ctx, g.key.strip(after), chunkRows, n)
		}
		if err == nil && len(bounds) == 0 {
			bounds, err = g.target.Boundaries(ctx, g.key.strip(after), chunkRows, n)
		}
		for i, own := range bounds {
			bounds[i] = g.key.fill(nil, own)
		}
		if err != nil || len(bounds) > 0 {
			break
		}
		after = nil
	}
	return bounds, err
}

func (r sourceReader) Fetch(ctx context.Context, ranges []dataset.Range, sink dataset.Sink) error {
	cut, err := r.cut(ranges)
	if err != nil {
		return err
	}
	sink = inTurn(sink)
	rows := make([]int64, len(r.rows))
	for _, in := range cut {
		err := each(ctx, in.parts(), func(ctx context.Context, _ int, p *part) error {
			return p.Readers[0].Fetch(ctx, in.ranges, p.columns.filling(func(row value.Cells) error {
				rows[p.number]++
				return sink(row)
			}))
		})
		if err != nil {
			return err
		}
	}
	r.count(rows)
	return nil
}

// count takes in the rows of each shard that a call has covered. One that fails covers none, as it is made again.
func (r *groupRanges) count(rows []int64) {
	for i, n := range rows {
		r.rows[i].Add(n)
	}
}

type targetReader struct{ *groupRanges }

// Boundaries has none to add to those of the source.
func (targetReader) Boundaries(context.Context, value.Cells, int, int) ([]value.Cells, error) {
	return nil, nil
}

func (r targetReader) Fetch(ctx context.Context, ranges []dataset.Range, sink dataset.Sink) error {
	cut, err := r.cut(ranges)
	for i := 0; i < len(cut) && err == nil; i++ {
		err = cut[i].target.Fetch(ctx, cut[i].ranges, cut[i].targetRow.filling(sink))
	}
	return err
}
