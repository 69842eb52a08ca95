package compose

import (
	"context"
	"slices"
	"sync"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/work"
)

// proofs collects what the digests of the shards and the target show of some ranges. It is safe for concurrent use.
type proofs struct {
	chunkRows int

	mu sync.Mutex
	// digests has the source's and the target's totals. A range keeps its Sum until a piece of it is not proved equal.
	digests [2][]dataset.Digest
	// rows has, for each range, the rows of each shard that has any.
	rows []map[int]int64
}

// digests is [dataset.Chunking.DigestBoth].
func (r *groupRanges) digests(ctx context.Context, ranges []dataset.Range, chunkRows int) ([2][]dataset.Digest, error) {
	proved := []dataset.Digest{{Sum: "each piece is equal"}}
	p := &proofs{
		chunkRows: chunkRows, rows: make([]map[int]int64, len(ranges)),
		digests: [2][]dataset.Digest{slices.Repeat(proved, len(ranges)), slices.Repeat(proved, len(ranges))},
	}
	cut, err := r.cut(ranges)
	if err == nil {
		err = each(ctx, cut, func(ctx context.Context, _ int, in pieces) error { return p.compareGroup(ctx, in) })
	}
	if err != nil {
		return p.digests, err
	}
	rows := make([]int64, len(r.rows))
	for i, byShard := range p.rows {
		for shard, n := range byShard {
			if p.digests[0][i].Sum != "" {
				rows[shard] += n
			}
		}
	}
	r.count(rows)
	return p.digests, nil
}

func (p *proofs) compareGroup(ctx context.Context, in pieces) error {
	err := each(ctx, in.classes, func(ctx context.Context, _ int, c *class) error {
		if len(c.parts) == 1 {
			return p.comparePart(ctx, c.parts[0], in)
		}
		return p.compareByOwner(ctx, c.parts, in)
	})
	if err != nil || in.strays == nil {
		return err
	}
	strays, err := in.strays.Digests(ctx, in.ranges, p.chunkRows)
	for i, d := range strays {
		if d.Rows > 0 || d.Sum == "" {
			p.add(in.positions[i], nil, dataset.Digest{}, d)
		}
	}
	return err
}

// hash returns one side's digests, which prove nothing for a shard that cannot hash as the target does.
func (p *proofs) hash(ctx context.Context, of *part, side int, ranges []dataset.Range) ([]dataset.Digest, error) {
	if !of.Digests {
		return make([]dataset.Digest, len(ranges)), nil
	}
	return of.Readers[side].Digests(ctx, ranges, p.chunkRows)
}

// comparePart compares a shard with the target's rows that are its alone.
func (p *proofs) comparePart(ctx context.Context, of *part, in pieces) error {
	var digests [2][]dataset.Digest
	err := work.Parallel(ctx, len(digests), func(ctx context.Context, side int) (err error) {
		digests[side], err = p.hash(ctx, of, side, in.ranges)
		return err
	})
	for i := 0; i < len(in.ranges) && err == nil; i++ {
		p.add(in.positions[i], of, digests[0][i], digests[1][i])
	}
	return err
}

// compareByOwner compares each range in which at most one of some shards has rows, in that shard's way.
func (p *proofs) compareByOwner(ctx context.Context, parts []*part, in pieces) error {
	sources := make([][]dataset.Digest, len(parts))
	err := each(ctx, parts, func(ctx context.Context, n int, of *part) (err error) {
		sources[n], err = p.hash(ctx, of, 0, in.ranges)
		return err
	})
	if err != nil {
		return err
	}
	owned := make([][]int, len(parts))
	for i := range in.ranges {
		var owners []int
		for n := range parts {
			if d := sources[n][i]; d.Rows > 0 || d.Sum == "" {
				owners = append(owners, n)
			}
		}
		if len(owners) > 1 {
			p.add(in.positions[i], nil, dataset.Digest{}, dataset.Digest{})
			continue
		}
		owner := append(owners, 0)[0]
		owned[owner] = append(owned[owner], i)
	}
	return each(ctx, parts, func(ctx context.Context, n int, of *part) error {
		var ranges []dataset.Range
		for _, i := range owned[n] {
			ranges = append(ranges, in.ranges[i])
		}
		targets, err := p.hash(ctx, of, 1, ranges)
		for k := 0; k < len(ranges) && err == nil; k++ {
			i := owned[n][k]
			p.add(in.positions[i], of, sources[n][i], targets[k])
		}
		return err
	})
}

// add takes in the two digests of a piece of a range. The shard is nil where they cannot be equal.
func (p *proofs) add(position int, of *part, source, target dataset.Digest) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for side, piece := range []dataset.Digest{source, target} {
		total := &p.digests[side][position]
		total.Rows, total.Bytes = total.Rows+piece.Rows, total.Bytes+piece.Bytes
		if !source.Proves(target) {
			total.Sum = ""
		}
	}
	if source.Rows > 0 {
		if p.rows[position] == nil {
			p.rows[position] = map[int]int64{}
		}
		p.rows[position][of.number] += source.Rows
	}
}
