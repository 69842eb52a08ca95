package compose

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/reconcile/reconcile/reconcile/dataset"
)

// Bucket implements [dataset.Bucketer] where the constants in the key give each shard its own rows of the target. A
// bucket is then the buckets of that number in all those pairs, and its digest the sum of theirs.
func (u tables) Bucket(
	ctx context.Context, sel dataset.Selection, peer dataset.Dataset, peerSel dataset.Selection,
	options dataset.BucketOptions,
) (dataset.Bucketing, error) {
	selections, err := u.selectAll(ctx, sel)
	if err != nil {
		return dataset.Bucketing{}, err
	}
	c := pairing{u, peer, peerSel}
	if why := c.whyNoBuckets(sel, selections); why != "" {
		return dataset.Bucketing{Why: why}, nil
	}
	parts := make([]dataset.Bucketing, len(u.shards))
	err = askEach(ctx, u, sel, func(ctx context.Context, m *shard, table dataset.Bucketer, s *selection) error {
		positions, values := s.columns.constants()
		own := dataset.BucketOptions{Count: options.Count, RowsEach: options.RowsEach / int64(len(u.shards))}
		for i, domain := range options.Domains {
			if !slices.Contains(positions, i) {
				own.Domains = append(own.Domains, domain)
			}
		}
		theirs, err := c.pinned(ctx, positions, values)
		if err == nil {
			parts[m.number], err = table.Bucket(ctx, s.own, peer, theirs, own)
		}
		return err
	})
	if errors.Is(err, errors.ErrUnsupported) {
		return dataset.Bucketing{Why: unselectable}, nil
	}
	if err != nil {
		return dataset.Bucketing{}, err
	}
	return u.combineBuckets(parts, selections), nil
}

// whyNoBuckets returns what rules buckets out before any shard is asked, or "".
func (c pairing) whyNoBuckets(sel dataset.Selection, selections []*selection) string {
	constants, _ := selections[0].columns.constants()
	inKey := c.Constants(sel.Columns).Positions
	if len(sel.Key) > 0 {
		inKey = slices.DeleteFunc(inKey, func(i int) bool { return !slices.Contains(sel.Key, i) })
	}
	names := make([]string, len(inKey))
	for i, position := range inKey {
		names[i] = sel.Columns[position]
	}
	_, matches := c.peer.(dataset.Matcher)
	switch {
	case !matches:
		return "the target cannot hash its rows"
	case len(constants) == len(sel.Columns), len(sel.Key) > 0 && len(inKey) == len(sel.Key):
		return "the sides cannot hash a key that has only constants"
	case len(inKey) < len(constants), !c.layout.Load().tellShardsApart(names):
		return "the sides cannot hash buckets unless every constant is in the key, and they tell the sources apart"
	case len(selections) > maxPasses, len(selections) > 1 && len(sel.Key) == 0:
		return "the sides cannot hash buckets for so many sources, or for several without a key"
	}
	return c.whyUnlike(selections)
}

func (u tables) combineBuckets(parts []dataset.Bucketing, selections []*selection) dataset.Bucketing {
	whole, source := parts[0], &bucketReader{rows: u.rows}
	target := &bucketReader{}
	var repeated []func(context.Context) ([]int, error)
	for i, p := range parts {
		if p.Readers[0] == nil {
			return p
		}
		if p.Undivided {
			whole.Undivided, whole.Why = true, p.Why
		}
		if p.Repeated != nil {
			repeated = append(repeated, p.Repeated)
		}
		source.readers, target.readers = append(source.readers, p.Readers[0]), append(target.readers, p.Readers[1])
		source.templates = append(source.templates, selections[i].columns)
	}
	target.templates, whole.Readers = source.templates, [2]dataset.BucketReader{source, target}
	if repeated != nil {
		whole.Repeated = func(ctx context.Context) (all []int, err error) {
			for i := 0; i < len(repeated) && err == nil; i++ {
				var own []int
				own, err = repeated[i](ctx)
				all = append(all, own...)
			}
			return slices.Compact(slices.Sorted(slices.Values(all))), err
		}
	}
	return whole
}

// bucketReader reads one side of each shard's pair in turn.
type bucketReader struct {
	readers   []dataset.BucketReader
	templates []template
	// rows is the union's count of each shard's rows, and nil for the target.
	rows []atomic.Int64
}

func (r *bucketReader) Digests(
	ctx context.Context, options dataset.PassOptions,
) (sums []dataset.BucketDigest, err error) {
	for n, reader := range r.readers {
		digests, err := reader.Digests(ctx, r.share(options))
		if err != nil {
			return nil, err
		}
		var rows int64
		sums = append(sums, make([]dataset.BucketDigest, len(digests)-len(sums))...)
		for i, d := range digests {
			sums[i].Rows, sums[i].Sum, rows = sums[i].Rows+d.Rows, sums[i].Sum+d.Sum, rows+d.Rows
		}
		if r.rows != nil {
			r.rows[n].Store(rows)
		}
	}
	return sums, nil
}

// share returns the options for one shard's pass. The sources divide the estimated rows among them, but on the target
// every pass reads the whole table.
func (r *bucketReader) share(options dataset.PassOptions) dataset.PassOptions {
	if r.rows != nil {
		options.Rows /= int64(len(r.readers))
	}
	return options
}

func (r *bucketReader) Fetch(ctx context.Context, options dataset.PassOptions, buckets []int, sink dataset.Sink) error {
	for n, reader := range r.readers {
		if err := reader.Fetch(ctx, r.share(options), buckets, r.templates[n].filling(sink)); err != nil {
			return err
		}
	}
	return nil
}
