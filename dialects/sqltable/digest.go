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

// Digester is a dialect whose server can hash a range.
//
// Between engines the digest is the SHA-256, in hex, of all the cells of all
// the rows in key order, joined by the spec's Separator. A cell is its
// rendering in UTF-8, or the Null marker, or, past [LongValue] bytes, the Long
// marker and its own SHA-256 in hex.
type Digester interface {
	// Digests returns a statement with a row for each range: its position, its
	// number of rows, their size in bytes, and the digest, which is NULL unless
	// all the rows went into it whole. A range should hold about chunkRows rows.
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
}

// The renderings that engines share. Numbers are also shared by [RenderScale].
const (
	// RenderText is a value as it is read.
	RenderText = "text"
	// RenderBinary is hashed in lower-case hex, though its SQL gives the bytes.
	RenderBinary = "binary"
	// RenderNumber has no zero at the end of its decimals, nor has RenderTime.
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

// DigestSpec is what the two sides have agreed to hash.
type DigestSpec struct {
	// Renderings has one for each of the view's columns.
	Renderings []Rendering
	// The markers are drawn at random, so that no stored text can pass for one.
	// They need no escaping.
	Separator, Null, Long string
	// SameEngine is set when both sides have one dialect, which may then lay out its input as it likes.
	SameEngine bool
}

// agreeOnDigests gives both readers a spec, or says why there is none.
func agreeOnDigests(a, b *rangeReader) (why string) {
	// A marker's first character occurs nowhere else in it, so no value's end can make it start early.
	marker := func() string { return "~" + rand.Text()[:7] }
	spec := DigestSpec{
		Separator:  marker(),
		Null:       marker(),
		Long:       marker(),
		SameEngine: a.Key[0].Type.Engine == b.Key[0].Type.Engine,
	}
	for _, r := range []*rangeReader{a, b} {
		if _, ok := r.table.db.dialect.(Digester); !ok {
			return r.Key[0].Type.Engine + " cannot hash a range"
		}
		r.spec = spec
	}
	for i, c := range a.Columns {
		ours, theirs, ok := sharedRendering(c, b.Columns[i])
		if !ok {
			return fmt.Sprintf(
				"the two sides cannot hash %s alike (%s and %s); give it one type on both, or leave it out",
				c.Name,
				c.Type,
				b.Columns[i].Type,
			)
		}
		a.spec.Renderings, b.spec.Renderings = append(
			a.spec.Renderings,
			ours,
		), append(
			b.spec.Renderings,
			theirs,
		)
	}
	return ""
}

func sharedRendering(a, b *Column) (ours, theirs Rendering, ok bool) {
	for _, ours := range a.Renderings {
		// One text can be two values: {} is an empty array, and also an empty JSON object.
		if ours.Name == RenderText && a.Type.Kind != b.Type.Kind && a.Type.Kind != value.Text &&
			b.Type.Kind != value.Text {
			continue
		}
		if i := slices.IndexFunc(b.Renderings, func(r Rendering) bool { return r.Name == ours.Name }); i >= 0 {
			return ours, b.Renderings[i], true
		}
	}
	return ours, theirs, false
}

func (r *rangeReader) Digests(ctx context.Context, ranges []dataset.Range, chunkRows int) ([]dataset.Digest, error) {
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
	text := &Column{Column: dataset.Column{Type: value.Type{Kind: value.Text}}}
	err := r.stream(
		ctx,
		digester.Digests(r.Path, r.spec, bounds, chunkRows),
		slices.Repeat([]*Column{text}, 4),
		func(row value.Cells) error {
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
		},
	)
	return digests, err
}
