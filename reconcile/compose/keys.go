package compose

import (
	"slices"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// addIndexes gives the union the indexes that all its shards have. A unique one is widened by the constants that
// belong to the key.
func (l *layout) addIndexes(target targetSchema) {
	byShard := make([][]dataset.Index, len(l.own))
	for i := range l.own {
		byShard[i] = l.indexesOf(i)
	}
	var plain []dataset.Index
	for _, index := range byShard[0] {
		alike := func(other dataset.Index) bool {
			return slices.Equal(other.Columns, index.Columns) && (other.Unique || !index.Unique)
		}
		if slices.ContainsFunc(byShard, func(all []dataset.Index) bool { return !slices.ContainsFunc(all, alike) }) {
			continue
		}
		plain = append(plain, dataset.Index{Columns: index.Columns})
		if index.Unique {
			constants := l.constantsInKey(index.Columns, target)
			index.Columns = target.inKeyOrder(slices.Concat(constants, index.Columns))
			l.schema.Indexes = append(l.schema.Indexes, index)
			l.schema.Overlapping = l.schema.Overlapping || !l.tellShardsApart(constants)
		}
	}
	l.schema.Indexes = append(l.schema.Indexes, plain...)
}

// indexesOf returns a shard's indexes in the union's names.
func (l *layout) indexesOf(shard int) (indexes []dataset.Index) {
	names := map[string]string{}
	for name, from := range l.origins[shard] {
		names[from.column] = name
	}
	for _, index := range l.own[shard].Indexes {
		index.Columns = slices.Clone(index.Columns)
		for i, own := range index.Columns {
			index.Columns[i] = names[own]
		}
		indexes = append(indexes, index)
	}
	return indexes
}

// constantsInKey returns the constants that join a unique key of the shards: those in the target's own key, or all of
// them where the target has no key that the union could have. A column that only some shards set counts too.
func (l *layout) constantsInKey(key []string, target targetSchema) (constants []string) {
	for _, c := range l.schema.Columns {
		isSet := func(origins map[string]origin) bool {
			from, ok := origins[c.Name]
			return ok && from.column == ""
		}
		inTarget := target.schema.Columns == nil || target.column(c.Name) != nil
		if slices.ContainsFunc(l.origins, isSet) && inTarget && !c.Nullable && !slices.Contains(key, c.Name) {
			constants = append(constants, c.Name)
		}
	}
	keys := target.keys(dataset.ColumnNames(l.schema.Columns))
	if keys == nil {
		return constants
	}
	lacksColumn := func(theirs []string) bool {
		return slices.ContainsFunc(key, func(name string) bool { return !slices.Contains(theirs, name) })
	}
	if wider := slices.DeleteFunc(slices.Clone(keys), lacksColumn); len(wider) > 0 {
		keys = wider
	}
	return slices.DeleteFunc(constants, func(name string) bool {
		return !slices.ContainsFunc(keys, func(key []string) bool { return slices.Contains(key, name) })
	})
}

// tellShardsApart reports whether no two shards can have the same values in some columns.
func (l *layout) tellShardsApart(columns []string) bool {
	columns = slices.DeleteFunc(slices.Clone(columns), func(name string) bool { return !l.isConstant(name) })
	seen := map[string]bool{}
	for _, origins := range l.origins {
		var key []byte
		for _, name := range columns {
			key = value.Domain{Kind: value.Mixed}.AppendKey(key, origins[name].constant)
		}
		seen[string(key)] = true
	}
	return len(seen) == len(l.origins)
}
