package sqltable

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Digester is a dialect whose server can hash the rows of a key range.
//
// So that two engines agree, the digest is the SHA-256, in hex, of all the cells of all the rows in key order, joined
// by [DigestSpec.Separator]. A cell is its [Rendering] in UTF-8, or the Null marker for NULL. A cell of more than
// [LongValue] bytes is replaced by the Long marker and its own SHA-256 in hex.
type Digester interface {
	// Digests returns a statement that selects a row for each range: its position, its number of rows, their size in
	// bytes, and the digest. The digest must be NULL if any of the input was cut off or left out. A range is expected
	// to hold about chunkRows rows.
	Digests(p Path, spec DigestSpec, ranges []Bounds, chunkRows int) string
}

// LongValue is the size past which a value is hashed by itself, so that a range's input stays small.
const LongValue = 16 << 10

// Rendering is a way to turn a column's values into bytes for a digest.
type Rendering struct {
	// Name is shared by two renderings only if the same bytes from both mean equal values.
	Name string
	// SQL is NULL exactly where the cell is.
	SQL string
	// Raw is set for a form that is not text, and in which equal values may differ, as 1.0 does from 1.00.
	Raw bool
}

// The renderings that engines share. Numbers are also shared by [RenderScale].
const (
	// RenderText is a value as it is read.
	RenderText = "text"
	// RenderBinary is hashed in lower-case hex, though its SQL gives the bytes.
	RenderBinary = "binary"
	// RenderNumber and RenderTime have no trailing zeros after the decimal point.
	RenderNumber = "number"
	RenderTime   = "time"
	// RenderTimestamp is as RenderTime, in UTC. A date is at 00:00:00.
	RenderTimestamp = "timestamp"
	// RenderFloat is the shortest spelling of the value as a 64-bit float. RenderFloat32
	// is the same for a 32-bit one, but may lack the last digits.
	RenderFloat   = "float"
	RenderFloat32 = "float32"
	RenderDate    = "date"
	RenderBits    = "bits"
)

// RenderScale names a number with exactly so many decimals. A boolean is 0 or 1.
func RenderScale(decimals int) string { return fmt.Sprint("number with decimals: ", decimals) }

// DigestSpec tells one side how to build the input of its digests, so that they can be compared with the other's.
type DigestSpec struct {
	// Renderings has one for each of the view's columns.
	Renderings []Rendering
	// Separator goes between cells, Null stands for NULL, and Long precedes the hash of a long value. They are drawn at
	// random, so that no stored text can be mistaken for one, and they need no escaping.
	Separator, Null, Long string
	// Salt starts the input of a row's hash, so that nobody can choose rows whose hashes have a given sum.
	Salt string
	// SameEngine is set when both sides have the same dialect, which may then lay out its input as it likes.
	SameEngine bool
	// LongRows is set where a side's rows are on average longer than [LongValue].
	LongRows bool
	// CountOnly asks for no hash.
	CountOnly bool
}

// setDigestSpecs gives both readers a [DigestSpec], or says why their digests could not be compared.
func setDigestSpecs(a, b *rangeReader) (why string) {
	for _, r := range []*rangeReader{a, b} {
		if _, ok := r.table.db.dialect.(Digester); !ok {
			return r.Key[0].Type.Engine + " cannot hash a range"
		}
		r.integerKeys = a.selectsOnlyIntegerKey() && b.selectsOnlyIntegerKey()
	}
	a.spec, b.spec, why = digestSpecs(a.View, b.View)
	return why
}

// digestSpecs returns a [DigestSpec] for each view, or says why their digests could not be compared.
func digestSpecs(a, b *View) (specA, specB DigestSpec, why string) {
	// A marker's first character occurs nowhere else in it, so no value's end can make it start early.
	marker := func() string { return "~" + rand.Text()[:7] }
	specA = DigestSpec{
		Separator:  marker(),
		Null:       marker(),
		Long:       marker(),
		Salt:       rand.Text()[:16],
		SameEngine: a.Columns[0].Type.Engine == b.Columns[0].Type.Engine,
		LongRows:   max(a.Relation.RowBytes, b.Relation.RowBytes) > LongValue,
	}
	specB = specA
	for i, c := range a.Columns {
		ours, theirs, ok := sharedRendering(a.asLocalTimes(c, b.Columns[i]), b.asLocalTimes(b.Columns[i], c))
		if !ok {
			if !c.SameZone(b.Columns[i]) {
				return specA, specB, fmt.Sprintf("the two sides cannot hash %s alike, "+
					"as its times are in different zones", c.Name)
			}
			return specA, specB, fmt.Sprintf("the two sides cannot hash %s alike (%s and %s); "+
				"give it one type on both, or leave it out", c.Name, c.Type, b.Columns[i].Type)
		}
		specA.Renderings = append(specA.Renderings, ours)
		specB.Renderings = append(specB.Renderings, theirs)
	}
	return specA, specB, ""
}

// sharedRendering returns the cheapest rendering that both columns have, as each side writes it.
func sharedRendering(a, b *Column) (ours, theirs Rendering, ok bool) {
	for _, ours := range a.Renderings {
		// One text can be two values: {} is an empty array, and also an empty JSON object.
		neitherIsText := a.Type.Kind != value.Text && b.Type.Kind != value.Text
		if ours.Name == RenderText && a.Type.Kind != b.Type.Kind && neitherIsText {
			continue
		}
		i := slices.IndexFunc(b.Renderings, func(r Rendering) bool { return r.Name == ours.Name })
		if i >= 0 {
			return ours, b.Renderings[i], true
		}
	}
	return ours, theirs, false
}

const (
	// maxDigestBytes keeps a statement within the 4 MB that MySQL 5.7 takes by default. That server is sent the SQL of
	// a whole row for each range.
	maxDigestBytes = 3 << 20
	// maxDigestRanges spares the table cache of MySQL and MariaDB, which open the table once for each range.
	maxDigestRanges = 256
)

func (r *rangeReader) Digests(ctx context.Context, ranges []dataset.Range, chunkRows int) ([]dataset.Digest, error) {
	if r.integerKeys {
		return r.keyDigests(ctx, ranges, chunkRows)
	}
	return r.digests(ctx, r.spec, ranges, chunkRows)
}

func (r *rangeReader) digests(
	ctx context.Context, spec DigestSpec, ranges []dataset.Range, chunkRows int,
) ([]dataset.Digest, error) {
	if len(ranges) > maxDigestRanges {
		return r.digestsInTwo(ctx, spec, ranges, maxDigestRanges, chunkRows)
	}
	digests, bounds := make([]dataset.Digest, len(ranges)), make([]Bounds, len(ranges))
	digester, ok := r.table.db.dialect.(Digester)
	if !ok || len(ranges) == 0 || slices.ContainsFunc(ranges, func(keys dataset.Range) bool { return keys.Nulls }) {
		return digests, nil
	}
	for i, keys := range ranges {
		var err error
		bounds[i], err = r.bounds(keys)
		if err != nil {
			return nil, err
		}
	}
	statement := digester.Digests(r.Path, spec, bounds, chunkRows)
	if half := len(ranges) / 2; half > 0 && len(statement) > maxDigestBytes {
		return r.digestsInTwo(ctx, spec, ranges, half, chunkRows)
	}
	err := r.stream(ctx, statement, slices.Repeat([]*Column{textColumn}, 4), func(row value.Cells) error {
		var numbers [3]int64
		for i := range numbers {
			var err error
			numbers[i], err = strconv.ParseInt(string(row.At(i).Bytes), 10, 64)
			if err != nil {
				return fmt.Errorf("read a digest: %w", err)
			}
		}
		digest := dataset.Digest{Rows: numbers[1], Bytes: numbers[2], Sum: string(row.At(3).Bytes)}
		if digest.Rows == 0 {
			digest.Sum = "empty"
		}
		digests[numbers[0]] = digest
		return nil
	})
	return digests, err
}

// digestsInTwo asks for the digests of the first n ranges, and then for those of the rest.
func (r *rangeReader) digestsInTwo(
	ctx context.Context, spec DigestSpec, ranges []dataset.Range, n, chunkRows int,
) ([]dataset.Digest, error) {
	first, err := r.digests(ctx, spec, ranges[:n], chunkRows)
	if err != nil {
		return nil, err
	}
	rest, err := r.digests(ctx, spec, ranges[n:], chunkRows)
	return append(first, rest...), err
}
