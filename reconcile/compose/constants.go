package compose

import (
	"fmt"
	"maps"
	"math/big"
	"regexp"
	"slices"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/naming"
	"github.com/reconcile/reconcile/reconcile/value"
)

// addConstants adds the members' constant columns, after all the others.
func (l *layout) addConstants(members []*member, target targetSchema) error {
	for _, m := range members {
		for _, written := range slices.Sorted(maps.Keys(m.Set)) {
			name, names := written, dataset.ColumnNames(l.schema.Columns)
			if at := naming.Find(names, name); at >= 0 {
				name = names[at]
			}
			if _, taken := l.origins[m.number][name]; taken {
				return fmt.Errorf("set: %s has a column %q already; to replace it, use compute", m.Dataset, name)
			}
			column := dataset.Column{Name: name, Nullable: m.Set[written] == nil}
			column.Type = constantType(name, members, target)
			var constant value.Value
			if !column.Nullable {
				var ok bool
				if constant, ok = parseConstant(*m.Set[written], column.Type); !ok {
					return fmt.Errorf("set: the value of %q for %s is no %s, as the target's column is",
						name, m.Dataset, column.Type.Kind)
				}
			}
			l.origins[m.number][name] = origin{constant: constant}
			l.include(column)
		}
	}
	return nil
}

// parseConstant gives equal values one spelling, so that members can be told apart by their bytes. For a number it is
// the one that servers use, with no exponent and no padding.
func parseConstant(text string, t value.Type) (value.Value, bool) {
	v, ok := t.Domain().Convert(value.Of(value.Text, text))
	if !ok || v.Kind != value.Number {
		return v, ok
	}
	if number, finite := new(big.Rat).SetString(string(v.Bytes)); finite {
		decimals, _ := number.FloatPrec()
		v.Bytes = []byte(number.FloatString(decimals))
	}
	return v, true
}

var (
	integerText = regexp.MustCompile(`^(0|-?[1-9]\d{0,17})$`)
	decimalText = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d*[1-9])?$`)
	booleanText = regexp.MustCompile(`^(true|false)$`)
)

// constantType returns the kind of the target's column. Where that has none, it goes by how every member spells the
// constant: as an integer, a decimal or a boolean, and otherwise as text.
func constantType(name string, members []*member, target targetSchema) value.Type {
	if c := target.column(name); c != nil && c.Type.Kind != value.Untyped && c.Type.Kind != value.Mixed {
		t := value.Type{Kind: c.Type.Kind, Elem: c.Type.Elem}
		if c.Type.IntegerBits > 0 {
			t.IntegerBits, t.Unsigned = c.Type.IntegerBits, c.Type.Unsigned
		}
		return t
	}
	all := func(spelling *regexp.Regexp) bool {
		for _, m := range members {
			for written, text := range m.Set {
				if text != nil && naming.Find([]string{written}, name) == 0 && !spelling.MatchString(*text) {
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
