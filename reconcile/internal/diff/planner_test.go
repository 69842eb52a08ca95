package diff_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/memtable"
)

// farTable claims to be large, scattered and behind a slow link, so that buckets are planned. Each of their passes
// loses its snapshot.
type farTable struct {
	*memtable.Table
	dataset.BucketReader
	estimates int
}

func (f *farTable) Describe(ctx context.Context) (dataset.Schema, error) {
	schema, err := f.Table.Describe(ctx)
	schema.Rows *= 1000
	return schema, err
}

func (f *farTable) Estimate(context.Context, dataset.Selection) (dataset.Estimate, error) {
	f.estimates++
	return dataset.Estimate{Rows: 1000, RowBytes: 1e5, TableRows: 1e6, Examined: 1e6, Scatter: 1, TableBytes: 1e9,
		CacheBytes: 1e6}, nil
}

func (f *farTable) Bandwidth(context.Context, int64) (float64, error) { return 1e6, nil }

func (f *farTable) Bucket(
	context.Context, dataset.Selection, dataset.Dataset, dataset.Selection, dataset.BucketOptions,
) (dataset.Bucketing, error) {
	return dataset.Bucketing{Readers: [2]dataset.BucketReader{f, f}}, nil
}

func (f *farTable) Digests(context.Context, dataset.PassOptions) ([]dataset.BucketDigest, error) {
	return nil, errors.Join(dataset.ErrSnapshotLost, dataset.ErrTransient)
}

func farPair() reconcile.Pair {
	source, target := oneChangedRow()
	pair := pairOf(source, target)
	pair.Source.Dataset = &farTable{Table: source}
	return pair
}

func TestLostSnapshotsEndInAScanUnlessBucketsAreForced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pair := farPair()
		result := run(t, pair)
		expect(t, result, 499, "changed 250")
		if result.Strategy != reconcile.Scan {
			t.Errorf("read by %s", result.Strategy)
		}
		pair.Strategy = reconcile.Buckets
		if result := run(t, pair); !errors.Is(result.Err, dataset.ErrSnapshotLost) {
			t.Errorf("forced: %v", result.Err)
		}
	})
}

func TestARunThatMustStopPartwayKeepsRanges(t *testing.T) {
	pair := farPair()
	for limit, why := range map[time.Duration]string{
		0: "into buckets", time.Hour: "into buckets", 10 * time.Second: "only ranges can stop",
	} {
		e := reconcile.Explain(t.Context(), []reconcile.Pair{pair}, reconcile.Tuning{MaxRuntime: limit})[0]
		if !strings.Contains(e.Why, why) {
			t.Errorf("with a limit of %v: %s, since %s (%v)", limit, e.Strategy, e.Why, e.Err)
		}
	}
}

func TestASmallTableIsNotAskedAbout(t *testing.T) {
	far := &farTable{Table: table(memtable.Numbered(1, 5)...)}
	pair := pairOf(far.Table, table(memtable.Numbered(1, 5)...))
	pair.Source.Dataset = far
	expect(t, run(t, pair), 5)
	if far.estimates > 0 {
		t.Errorf("%d estimates were asked for", far.estimates)
	}
}
