package sqltable

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// BucketCell is a column that helps to choose a row's bucket, in a form that is the same for all its equal values.
type BucketCell struct {
	Rendering
	// UUID is set where the rendering is the text of a UUID. It is to be hashed in lower case, without hyphens.
	UUID bool
}

// CellHash is a way to make an integer from the text of some cells: those that are not NULL, in UTF-8 and joined by
// commas. It only spreads rows over buckets, and proves nothing.
type CellHash int

// All but OwnHash are the same on every engine.
const (
	// OwnHash is whatever costs the engine least.
	OwnHash CellHash = iota
	// SHA256Hash is the first 24 bits of the text's SHA-256.
	SHA256Hash
	// HeadHash is the text's first [EndBytes] bytes, and TailHash its last. A shorter text is filled up with zeros.
	// They cost a quarter of SHA256Hash.
	HeadHash
	TailHash
)

// EndBytes is as many bytes as fit in a signed 64-bit integer, whatever their values.
const EndBytes = 7

// bucketColumn is a column that can choose a row's bucket on both sides.
type bucketColumn struct {
	// cells are the source's and the target's.
	cells [2]BucketCell
	// integer is set where both sides have integers, which need no hash.
	integer bool
	// hash is how it is hashed in a sample, and distinct the number of results there.
	hash     CellHash
	distinct int64
}

const (
	// sampleRows rows show which of the first sampleColumns columns tell rows apart. With no key, at most
	// maxBucketColumns of those are used.
	sampleRows       = 5000
	minSampleRows    = 20
	sampleColumns    = 24
	maxBucketColumns = 6
)

// setBuckets gives both readers the SQL for a row's bucket. That comes from the key, or with no key from a few columns.
// It should be cheap, since both passes compute it for every row. It reports false if no column can serve.
func setBuckets(ctx context.Context, a, b *bucketReader, options dataset.BucketOptions) (divided bool, err error) {
	var columns []bucketColumn
	hash := OwnHash
	for i, c := range a.Columns {
		column, ok := newBucketColumn(c, b.Columns[i], options.Domains[i])
		if !ok || len(a.Key) > 0 && !slices.Contains(a.Key, c) || len(columns) == sampleColumns {
			continue
		}
		columns = append(columns, column)
		if !column.integer && (!a.spec.SameEngine || c.Charset != b.Columns[i].Charset) {
			hash = SHA256Hash
		}
	}
	if hash == SHA256Hash || len(a.Key) == 0 && len(columns) > 1 {
		if columns, hash, err = a.chooseBySample(ctx, columns, hash); err != nil {
			return false, err
		}
	}
	for n, r := range []*bucketReader{a, b} {
		integers := r.integers(columns, n, hash)
		// Neighbouring integer keys share a bucket, since rows that are lost together were mostly written together.
		if run := min(options.RowsEach, int64(r.count-1)); len(r.Key) == 1 && run > 1 && len(columns) == 1 &&
			columns[0].integer {
			integers[0] = fmt.Sprintf("(%s - %[1]s %% %d)", integers[0], run)
		}
		r.bucket = bucketOf(integers, r.count)
	}
	return len(columns) > 0, nil
}

// integers returns the SQL of side n for each integer column, and for one hash of all the others.
func (r *bucketReader) integers(columns []bucketColumn, n int, hash CellHash) (integers []string) {
	var cells []BucketCell
	for _, c := range columns {
		if c.integer {
			integers = append(integers, "coalesce("+c.cells[n].SQL+", 0)")
		} else {
			cells = append(cells, c.cells[n])
		}
	}
	if cells != nil {
		integers = append(integers, r.digester.HashCells(cells, hash))
	}
	return integers
}

// bucketOf returns SQL that makes a number below count from some integers.
func bucketOf(integers []string, count int) string {
	// The multiplier keeps apart the keys (1, 2) and (2, 1).
	const multiplier = 257
	bucket := "abs(0)" // A bare number would be a position in GROUP BY.
	for i, integer := range integers {
		part := fmt.Sprintf("abs(%s %% %d)", integer, count)
		if i > 0 {
			part = fmt.Sprintf("((%s * %d + %s) %% %d)", bucket, multiplier, part, count)
		}
		bucket = part
	}
	return bucket
}

// newBucketColumn reports false unless both sides have one form for all the values that the domain counts as equal.
func newBucketColumn(a, b *Column, domain value.Domain) (column bucketColumn, ok bool) {
	isUUID := domain.Kind == value.UUID
	oneSpelling := domain.OneSpelling(a.Type.Kind) && domain.OneSpelling(b.Type.Kind)
	if domain.IgnoresSpaceOrCase() || !oneSpelling && !isUUID {
		return column, false
	}
	if a.Type.IntegerBits > 0 && b.Type.IntegerBits > 0 {
		column.integer, column.cells[0].SQL, column.cells[1].SQL = true, a.Read, b.Read
		return column, true
	}
	printed := *a
	printed.Renderings = slices.DeleteFunc(slices.Clone(a.Renderings), func(r Rendering) bool { return r.Raw })
	ours, theirs, ok := sharedRendering(&printed, b)
	isUUID = isUUID && !oneSpelling
	return bucketColumn{cells: [2]BucketCell{{ours, isUUID}, {theirs, isUUID}}}, ok
}

// chooseBySample returns one column and a cheap hash of it, if that tells nearly all the rows of a sample apart.
// Otherwise it returns the key's columns, or those with the most values, and the given hash.
func (r *bucketReader) chooseBySample(
	ctx context.Context, columns []bucketColumn, hash CellHash,
) ([]bucketColumn, CellHash, error) {
	// The candidates are in the order of their cost, and end with each column's own hash.
	candidates := slices.DeleteFunc(slices.Clone(columns), func(c bucketColumn) bool { return !c.integer })
	for _, c := range columns {
		if !c.integer && hash == SHA256Hash {
			candidates = append(candidates,
				bucketColumn{cells: c.cells, hash: TailHash}, bucketColumn{cells: c.cells, hash: HeadHash})
		}
	}
	candidates = append(candidates, columns...)
	rows, err := r.countDistinct(ctx, candidates)
	if err != nil {
		return nil, hash, err
	}
	for _, c := range candidates {
		// A sample of a few rows tells nothing of the other side's.
		if 10*c.distinct >= 9*max(rows, minSampleRows) {
			return []bucketColumn{c}, cmp.Or(c.hash, hash), nil
		}
	}
	if len(r.Key) == 0 {
		columns = candidates[len(candidates)-len(columns):]
		slices.SortStableFunc(columns, func(a, b bucketColumn) int { return cmp.Compare(b.distinct, a.distinct) })
		columns = columns[:min(len(columns), maxBucketColumns)]
	}
	return columns, hash, nil
}

// countDistinct fills in each column's number of distinct hashes in a sample, and returns the sample's rows.
func (r *bucketReader) countDistinct(ctx context.Context, columns []bucketColumn) (rows int64, err error) {
	var list, counts []string
	for i, c := range columns {
		name := "c" + strconv.Itoa(i)
		list = append(list, r.integers(columns[i:i+1], 0, c.hash)[0]+" AS "+name)
		counts = append(counts, "count(DISTINCT "+name+")")
	}
	// Rows of over a kilobyte make a smaller sample.
	limit := min(sampleRows, max(sampleRows<<10/max(r.Relation.RowBytes, 1), minSampleRows))
	statement := fmt.Sprintf("SELECT %s, count(*) FROM (SELECT %s FROM %s LIMIT %d) r",
		strings.Join(counts, ", "), strings.Join(list, ", "), r.From+r.Where(), limit)
	results := slices.Repeat([]*Column{numberColumn}, len(columns)+1)
	err = r.stream(ctx, statement, results, func(row value.Cells) error {
		for i := range columns {
			columns[i].distinct, _ = integer(row.At(i))
		}
		rows, _ = integer(row.At(len(columns)))
		return nil
	})
	return rows, err
}
