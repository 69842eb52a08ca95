package sqltable

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// BucketDigester is a dialect whose server can sum the hashes of rows by bucket.
//
// So that two engines agree, a row's hash is the first 64 bits of the SHA-256 of [DigestSpec.Salt] and the row's cells,
// joined by [DigestSpec.Separator]. The cells are those of a [Digester].
type BucketDigester interface {
	Divider
	// BucketDigests returns a statement that selects texts of numbers in hex, with spaces between. There are three
	// for each bucket that has rows: its number, the number of its rows, and the sum of their hashes modulo 2^64.
	// bucket is the SQL for a row's bucket, and rows what follows FROM. A row that cannot be hashed whole must get a
	// hash that no row of the other side has.
	BucketDigests(v *View, spec DigestSpec, bucket, rows string) string
	// HashCells returns SQL for an integer that is computed from some cells, and is never NULL.
	HashCells(cells []BucketCell, hash CellHash) string
	// InBuckets returns the condition that the SQL bucket, which is less than count, is one of some numbers.
	InBuckets(bucket string, numbers []int, count int) string
}

// SumModulus is 2^64 in SQL.
const SumModulus = "18446744073709551616"

// Bucket implements [dataset.Bucketer].
func (t *Table) Bucket(
	ctx context.Context,
	sel dataset.Selection,
	peer dataset.Dataset,
	peerSel dataset.Selection,
	options dataset.BucketOptions,
) (dataset.Bucketing, error) {
	other, ok := peer.(*Table)
	if !ok {
		return dataset.Bucketing{Why: "the target cannot hash its rows"}, nil
	}
	var readers [2]*bucketReader
	for n, table := range []*Table{t, other} {
		view, err := table.View(ctx, []dataset.Selection{sel, peerSel}[n])
		if err != nil {
			return dataset.Bucketing{}, err
		}
		digester, ok := view.Dialect().(BucketDigester)
		if !ok {
			return dataset.Bucketing{Why: view.Columns[0].Type.Engine + " cannot hash its rows"}, nil
		}
		readers[n] = &bucketReader{pieceReader: pieceReader{View: view}, digester: digester, count: options.Count}
	}
	return pairBucketReaders(ctx, readers[0], readers[1], options)
}

func pairBucketReaders(
	ctx context.Context, a, b *bucketReader, options dataset.BucketOptions,
) (dataset.Bucketing, error) {
	bucketing := dataset.Bucketing{
		Readers: [2]dataset.BucketReader{a, b},
		InSnapshots: func(ctx context.Context, read func() error) error {
			return pinBoth(ctx, &a.pieceReader, &b.pieceReader, read)
		},
	}
	var why string
	a.spec, b.spec, why = digestSpecs(a.View, b.View)
	switch {
	case why != "":
	case len(a.Key) > 0:
		bucketing.Repeated, why = repeatedKeyFinder(a, b, options.Domains)
	case !canPin(&a.pieceReader, &b.pieceReader):
		why = "with no key each side holds a connection for its snapshot, and max_connections leaves none to spare"
	}
	if why != "" {
		return dataset.Bucketing{Why: why}, nil
	}
	divided, err := setBuckets(ctx, a, b, options)
	if !divided {
		bucketing.Undivided = true
		bucketing.Why = "rows are matched only by columns in which one value can have several spellings"
	}
	return bucketing, err
}

// bucketReader implements [dataset.BucketReader].
type bucketReader struct {
	pieceReader
	digester BucketDigester
	spec     DigestSpec
	// bucket is the SQL for a row's bucket, from 0 to count-1.
	bucket string
	count  int
}

// textColumn stands for a text that a statement computes.
var textColumn = &Column{Column: dataset.Column{Type: value.Type{Kind: value.Text}}}

func (r *bucketReader) Digests(ctx context.Context, options dataset.PassOptions) ([]dataset.BucketDigest, error) {
	var mu sync.Mutex
	digests := make([]dataset.BucketDigest, r.count)
	err := r.pass(ctx, options, func(ctx context.Context, p piece, run runner) error {
		var rows int64
		statement := r.digester.BucketDigests(r.View, r.spec, r.bucket, p.from+r.Where(p.condition))
		err := run(ctx, func(s *Session) error {
			return r.streamOn(ctx, s, statement, []*Column{textColumn}, func(row value.Cells) error {
				mu.Lock()
				defer mu.Unlock()
				added, err := addDigests(digests, string(row.At(0).Bytes))
				rows += added
				return err
			})
		})
		if err != nil || options.Hashed == nil {
			return err
		}
		return options.Hashed(ctx, rows)
	})
	return digests, err
}

// addDigests adds a text of [BucketDigester.BucketDigests] to the digests so far, and returns the rows that it covers.
func addDigests(digests []dataset.BucketDigest, text string) (rows int64, err error) {
	for fields := range slices.Chunk(strings.Fields(text), 3) {
		var numbers [3]uint64
		for i, field := range fields {
			if numbers[i], err = strconv.ParseUint(field, 16, 64); err != nil {
				break
			}
		}
		if err != nil || len(fields) < 3 || numbers[0] >= uint64(len(digests)) {
			return 0, fmt.Errorf("%q is not the digest of a bucket", fields)
		}
		digests[numbers[0]].Rows += int64(numbers[1])
		digests[numbers[0]].Sum += numbers[2]
		rows += int64(numbers[1])
	}
	return rows, nil
}

func (r *bucketReader) Fetch(ctx context.Context, options dataset.PassOptions, buckets []int, sink dataset.Sink) error {
	if len(buckets) == 0 {
		return nil
	}
	var mu sync.Mutex
	wanted := r.digester.InBuckets(r.bucket, buckets, r.count)
	columns := r.table.db.syntax.packColumns(r.Columns)
	return r.pass(ctx, options, func(ctx context.Context, p piece, run runner) error {
		statement := "SELECT " + Reads(columns) + " FROM " + p.from + r.Where(p.condition, wanted)
		return run(ctx, func(s *Session) error {
			return r.streamOn(ctx, s, statement, columns, func(row value.Cells) error {
				mu.Lock()
				defer mu.Unlock()
				return sink(row)
			})
		})
	})
}

// repeatedKeyFinder returns [dataset.Bucketing.Repeated], or says why neither server can tell which keys repeat. One
// side is enough to ask, since a bucket whose digests agree has the same rows on both.
func repeatedKeyFinder(
	a, b *bucketReader, domains []value.Domain,
) (find func(context.Context) ([]int, error), why string) {
	var able []*bucketReader
	for _, r := range []*bucketReader{a, b} {
		inexact := func(c *Column) bool {
			i := slices.Index(r.Columns, c)
			kind := c.Type.Kind
			isFloat := kind == value.Float || kind == value.Float32
			sameFloats := isFloat && a.Columns[i].Type.Kind == b.Columns[i].Type.Kind
			return domains[i].IgnoresSpaceOrCase() || !domains[i].OneSpelling(kind) && !sameFloats
		}
		if slices.ContainsFunc(r.Key, inexact) {
			continue
		}
		nullable := slices.ContainsFunc(r.Key, func(c *Column) bool { return c.Nullable })
		if r.uniqueKey() && !nullable && (r.Relation.Only == "" || r.From == r.Relation.Only) {
			return nil, ""
		}
		able = append(able, r)
	}
	if len(able) == 0 {
		return nil, fmt.Sprintf("neither server can tell which keys (%s) are equal", Names(a.Key))
	}
	indexed := slices.IndexFunc(able, func(r *bucketReader) bool { return len(r.rangeReaders()) > 0 })
	return able[max(indexed, 0)].repeated, ""
}

// repeated returns the buckets that have several rows of one key. It first asks whether any key repeats, which an index
// can answer. A collation may count more keys as one than the comparer does, which only costs a fetch.
func (r *bucketReader) repeated(ctx context.Context) (buckets []int, err error) {
	key := List(r.Key, func(c *Column) string {
		if c.Findable {
			return c.Quoted
		}
		return r.spec.Renderings[slices.Index(r.Columns, c)].SQL // The type may have no equality.
	})
	collect := func(row value.Cells) error {
		bucket, _ := integer(row.At(0))
		buckets = append(buckets, int(bucket))
		return nil
	}
	rows := r.From + r.Where()
	statement := fmt.Sprintf("SELECT 0 FROM %s GROUP BY %s HAVING count(*) > 1 LIMIT 1", rows, key)
	if err := r.stream(ctx, statement, []*Column{numberColumn}, collect); err != nil || buckets == nil {
		return nil, err
	}
	buckets = nil
	number := r.Dialect().Quote("bucket number")
	statement = fmt.Sprintf(
		"SELECT DISTINCT %s FROM (SELECT %s AS %[1]s FROM %[3]s GROUP BY 1, %s HAVING count(*) > 1) r",
		number, r.bucket, rows, key)
	err = r.stream(ctx, statement, []*Column{numberColumn}, collect)
	return buckets, err
}
