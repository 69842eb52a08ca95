package compose

import (
	"context"
	"fmt"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/naming"
	"github.com/reconcile/reconcile/reconcile/value"
)

// addConstants adds the shards' constant columns, after all the others.
func (l *layout) addConstants(ctx context.Context, shards []*shard, target targetSchema) error {
	for _, m := range shards {
		for _, written := range slices.Sorted(maps.Keys(m.Set)) {
			name, names := written, dataset.ColumnNames(l.schema.Columns)
			if at := naming.Find(names, name); at >= 0 {
				name = names[at]
			}
			if _, taken := l.origins[m.number][name]; taken {
				return fmt.Errorf("set: %s has a column %q already; to replace it, use compute", m.Dataset, name)
			}
			column := dataset.Column{Name: name, Nullable: m.Set[written] == nil}
			column.Type = constantType(name, shards, target)
			constant, err := target.readConstant(ctx, m.Set[written], column.Type)
			if err != nil {
				return fmt.Errorf("set: the value of %q for %s: %w", name, m.Dataset, err)
			}
			l.origins[m.number][name] = origin{constant: constant}
			l.include(column)
		}
	}
	return nil
}

// readConstant returns a constant as a value of its column's type. A time without a zone is in that of the target's
// filters.
func (t targetSchema) readConstant(ctx context.Context, text *string, typ value.Type) (value.Value, error) {
	if text == nil {
		return value.Value{}, nil
	}
	clock, kind := value.ParseTime([]byte(*text))
	zoned, isZoned := t.Dataset.(dataset.Zoned)
	if isZoned && typ.Kind == value.Instant && (kind == value.Date || kind == value.Timestamp) {
		instant, err := zoned.Instant(ctx, clock)
		return value.Value{Kind: value.Instant, Bytes: value.AppendTime(nil, instant.UTC(), value.Instant)}, err
	}
	constant, ok := parseConstant(*text, typ)
	if !ok {
		return constant, fmt.Errorf("it is no %s, as the target's column is", typ.Kind)
	}
	return constant, nil
}

// parseConstant gives equal values one spelling, so that shards can be told apart by their bytes. It is the one that
// servers use: for a number with no exponent and no padding, and for a fixed number of bits with all of them.
func parseConstant(text string, t value.Type) (value.Value, bool) {
	const uuidBytes = 16
	v := value.Of(value.Text, text)
	switch fixedBits := t.Kind == value.Bits && t.Length > 0; {
	case (t.Kind.Numeric() || fixedBits) && booleanText.MatchString(text):
		v.Kind = value.Bool
	case t.Kind.Numeric():
		v.Bytes = zeroPadding.ReplaceAll(v.Bytes, []byte("$1"))
	case t.Kind == value.Binary && t.Length == uuidBytes && len(text) > uuidBytes:
		v.Kind = value.UUID
	}
	v, ok := t.Domain().Convert(v)
	switch {
	case !ok:
	case v.Kind == value.Bits:
		v.Bytes = fmt.Appendf(nil, "%0*s", t.Length, v.Bytes)
	case v.Kind == value.Number:
		if number, finite := new(big.Rat).SetString(string(v.Bytes)); finite {
			decimals, _ := number.FloatPrec()
			v.Bytes = []byte(number.FloatString(decimals))
		}
	}
	return v, ok
}

var (
	integerText = regexp.MustCompile(`^(0|-?[1-9]\d{0,17})$`)
	decimalText = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d*[1-9])?$`)
	zeroPadding = regexp.MustCompile(`^0+(\d)`)
	booleanText = regexp.MustCompile(`^(true|false)$`)
)

// constantType returns the kind of the target's column. Where that has none, it goes by how the constant is spelt
// everywhere: as an integer, a decimal or a boolean, and otherwise as text.
func constantType(name string, shards []*shard, target targetSchema) value.Type {
	if c := target.column(name); c != nil && c.Type.Kind != value.Untyped && c.Type.Kind != value.Mixed {
		t := value.Type{Kind: c.Type.Kind, Elem: c.Type.Elem}
		if c.Type.IntegerBits > 0 {
			t.IntegerBits, t.Unsigned = c.Type.IntegerBits, c.Type.Unsigned
		}
		if t.Kind == value.Binary || t.Kind == value.Bits && !strings.Contains(c.Type.Native, "var") {
			t.Length = c.Type.Length
		}
		return t
	}
	sets := slices.Clone(target.OtherSets)
	for _, m := range shards {
		sets = append(sets, m.Set)
	}
	all := func(spelling *regexp.Regexp) bool {
		for _, set := range sets {
			for written, text := range set {
				if text != nil && strings.EqualFold(written, name) && !spelling.MatchString(*text) {
					return false
				}
			}
		}
		return true
	}
	switch integers, booleans := all(integerText), all(booleanText); {
	case integers && booleans: // There are only NULLs.
	case integers:
		return value.Type{Kind: value.Number, IntegerBits: 64}
	case all(decimalText):
		return value.Type{Kind: value.Number}
	case booleans:
		return value.Type{Kind: value.Bool}
	}
	return value.Type{Kind: value.Text}
}
