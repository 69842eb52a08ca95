package compose

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/naming"
	"github.com/reconcile/reconcile/reconcile/value"
)

// layout is the columns of a union, and where each shard has them.
type layout struct {
	schema dataset.Schema
	// own has the shards' schemas, and origins their columns by the union's names.
	own     []dataset.Schema
	origins []map[string]origin
	// outdated is set once a shard has been altered.
	outdated atomic.Bool
}

// origin is where one shard gets a column from.
type origin struct {
	// column is the shard's own name for it. It is empty for a constant.
	column   string
	constant value.Value
}

// isConstant reports whether every shard has a constant for a column.
func (l *layout) isConstant(name string) bool {
	return !slices.ContainsFunc(l.origins, func(origins map[string]origin) bool {
		found, ok := origins[name]
		return !ok || found.column != ""
	})
}

func (u *union) newLayout(ctx context.Context, own []dataset.Schema) (*layout, error) {
	target, err := u.describeTarget(ctx)
	if err != nil {
		return nil, err
	}
	if err := u.checkIdentities(own, target.schema); err != nil {
		return nil, err
	}
	l := &layout{own: own, schema: mergeSchemas(own)}
	for _, m := range u.shards {
		if err := l.addColumns(m, target); err != nil {
			return nil, err
		}
	}
	if err := l.addConstants(ctx, u.shards, target); err != nil {
		return nil, err
	}
	l.addIndexes(target)
	return l, nil
}

// checkIdentities refuses a shard that is the target, or that has the same rows as another.
func (u *union) checkIdentities(own []dataset.Schema, target dataset.Schema) error {
	if len(own) == 1 {
		return nil // The union has its identity.
	}
	seen := map[string][]*shard{}
	for i, m := range u.shards {
		identity := own[i].Identity
		same := func(other *shard) bool {
			return other.Where == m.Where && maps.EqualFunc(other.Set, m.Set, sameText)
		}
		switch {
		case identity == "":
		case identity == target.Identity:
			return fmt.Errorf("%s is both one of the sources and the target; check the addresses", m.Dataset)
		case slices.ContainsFunc(seen[identity], same):
			return fmt.Errorf("%s is among the sources twice", m.Dataset)
		}
		seen[identity] = append(seen[identity], m)
	}
	return nil
}

func sameText(a, b *string) bool { return a == b || a != nil && b != nil && *a == *b }

// mergeSchemas returns all of the union's schema but its columns and indexes.
func mergeSchemas(own []dataset.Schema) dataset.Schema {
	schema := dataset.Schema{Name: own[0].Name, Static: true, Inputs: map[string][]string{}}
	schema.Repeats = map[string]string{}
	if len(own) == 1 {
		schema.Identity, schema.Descendants = own[0].Identity, own[0].Descendants
	}
	schema.PartGenerations = map[string]string{}
	for i, s := range own {
		schema.Generation += s.Generation + " "
		for name, generation := range s.PartGenerations {
			schema.PartGenerations[fmt.Sprint(i, " ", name)] = generation
		}
		schema.Rows += s.Rows
		schema.RowBytes = max(schema.RowBytes, s.RowBytes)
		schema.FindLimit = cmp.Or(schema.FindLimit, s.FindLimit)
		schema.Inherited = schema.Inherited || s.Inherited
		schema.MixedSeparators = schema.MixedSeparators || s.MixedSeparators ||
			schema.PartlyStatic && s.Static && s.DecimalComma != schema.DecimalComma
		schema.Static, schema.PartlyStatic = schema.Static && s.Static, schema.PartlyStatic || s.Static
		schema.DecimalComma = schema.DecimalComma || s.DecimalComma
		schema.EmptyPart = cmp.Or(schema.EmptyPart, s.EmptyPart)
		schema.Warnings = append(schema.Warnings, s.Warnings...)
	}
	schema.PartlyStatic = schema.PartlyStatic && !schema.Static
	return schema
}

// addColumns pairs a shard's columns with those of the shards before it.
func (l *layout) addColumns(m *shard, target targetSchema) error {
	own, origins := l.own[m.number], map[string]origin{}
	ownNames := dataset.ColumnNames(own.Columns)
	names := slices.Clone(ownNames)
	if model := target.namesBeside(m.Set); len(model) == own.Positional && len(target.UnionRename) == 0 {
		copy(names, model)
	}
	for _, from := range slices.Sorted(maps.Keys(m.Rename)) {
		if i := naming.Find(ownNames, from); i >= 0 {
			names[i] = m.Rename[from]
		} else if len(names) > 0 {
			return fmt.Errorf("%s: map: no column %q%s", m.Dataset, from, naming.DidYouMean(from, ownNames))
		}
	}
	partner := naming.Pair(names, dataset.ColumnNames(l.schema.Columns), false)
	for i, c := range own.Columns {
		c.Name = cmp.Or(partner[names[i]], names[i])
		if _, taken := origins[c.Name]; taken {
			return fmt.Errorf("%s has two columns named %q; rename one", m.Dataset, c.Name)
		}
		origins[c.Name] = origin{column: ownNames[i]}
		l.include(c)
		if heading, repeats := own.Repeats[ownNames[i]]; repeats {
			l.schema.Repeats[c.Name] = heading
		}
		if c.Name != ownNames[i] {
			l.schema.Inputs[c.Name] = append(l.schema.Inputs[c.Name], ownNames[i])
		}
		for _, input := range own.Inputs[ownNames[i]] {
			l.schema.Inputs[c.Name] = append(l.schema.Inputs[c.Name], input)
			if at := slices.Index(ownNames, input); at >= 0 && names[at] != input {
				l.schema.Inputs[c.Name] = append(l.schema.Inputs[c.Name], names[at])
			}
		}
	}
	l.origins = append(l.origins, origins)
	return nil
}

// include adds a column to the schema, or widens the one of that name.
func (l *layout) include(c dataset.Column) {
	at := slices.Index(dataset.ColumnNames(l.schema.Columns), c.Name)
	if at < 0 {
		l.schema.Columns = append(l.schema.Columns, c)
		return
	}
	known := &l.schema.Columns[at]
	known.Type, known.Nullable = widen(known.Type, c.Type), known.Nullable || c.Nullable
	known.LackedBy = cmp.Or(known.LackedBy, c.LackedBy)
}

// widen returns the type of a column that two shards declare differently. Values of unlike kinds keep their own, so
// that one shard's type cannot loosen the comparison of another's rows.
func widen(a, b value.Type) value.Type {
	switch {
	case a.Kind == value.Untyped || b.Kind == value.Untyped:
		return value.Type{Kind: value.Untyped}
	case a.Kind == b.Kind, a.Kind.Dated() && b.Kind.Dated(), a.Kind.Numeric() && b.Kind.Numeric():
		wide := value.Widen(a, b)
		if a.Kind != b.Kind && wide.Kind == value.Float32 {
			wide.Kind = value.Float
		}
		return wide
	case a.Kind == value.Bool && b.IntegerBits > 0, b.Kind == value.Bool && a.IntegerBits > 0:
		return value.Type{Kind: value.Number, IntegerBits: 64} // MySQL's booleans are integers.
	}
	return value.Type{Kind: value.Mixed}
}
