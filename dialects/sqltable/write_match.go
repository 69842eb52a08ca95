package sqltable

import (
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile/value"
)

// holds returns the condition that a row of the table has the values of another at some positions.
func (w *writer) holds(row value.Cells, positions []int) string {
	terms, values := make([]string, len(positions)), row.Values(make([]value.Value, 0, 16))
	for n, i := range positions {
		terms[n] = w.equals(w.columns[i], values[i])
	}
	return allOf(terms)
}

// allOf joins conditions with AND. It nests a long list, since SQLite limits an expression's depth to 1,000.
func allOf(conditions []string) string {
	const maxChain = 100
	if len(conditions) <= maxChain {
		return strings.Join(conditions, " AND ")
	}
	half := len(conditions) / 2
	return "(" + allOf(conditions[:half]) + ") AND (" + allOf(conditions[half:]) + ")"
}

// matching returns a condition for exactly some rows of the table, and for each a condition that tells it from the
// others. All are operands of AND.
func (b *statements) matching(rows []value.Cells) (all string, each []string) {
	key, keys := b.plan.Selection.Key, make([]value.Cells, len(rows))
	for i, row := range rows {
		keys[i] = row.Pick(nil, key)
	}
	// An exact comparison of text uses no index, so a lookup narrows the rows first.
	batches, listed := b.view.lookups(keys)
	lookups, declared := make([]string, len(batches)), b.view.ofOwnKinds(keys)
	for i, batch := range batches {
		lookups[i] = b.view.match(batch, declared)
	}
	lookup := anyOf(lookups)
	findable := len(listed) == len(keys) &&
		!slices.ContainsFunc(b.view.Key, func(c *Column) bool { return !c.Findable })
	garbled := b.script && strings.Contains(lookup, "\r") // A client may drop it.
	if findable && !garbled && declared && len(batches) == 1 && b.lookupSuffices() {
		return lookup, b.tellApart(batches[0])
	}
	exact := make([]string, len(rows))
	for i, row := range rows {
		each = append(each, b.holds(row, key))
		exact[i] = each[i]
		if len(b.distinguishing) > 0 {
			exact[i] += " AND " + b.holds(row, b.distinguishing)
		}
	}
	switch all = anyOf(exact); {
	case !findable:
		return b.asStored(keys) + all, each
	case garbled:
		return all, each
	}
	return lookup + " AND " + all, each
}

// lookupSuffices reports whether a lookup of keys in their columns' own kinds can find only the rows that it was made
// from. It does if "=" is exact. It also does if the rows have just been read, and a unique index lets no other row
// have a key that the server takes for equal.
func (b *statements) lookupSuffices() bool {
	switch {
	case len(b.distinguishing) > 0:
		return false
	case b.view.keyInCanonicalOrder():
		return true
	}
	return !b.script && !b.LooseKeys && !b.inherited() &&
		slices.ContainsFunc(b.view.Relation.Indexes, func(index Index) bool {
			return index.Unique && index.Ordered && b.view.keyHas(index.Columns)
		})
}

// tellApart returns a condition for each of a lookup's keys. The server tries them in turn, so each starts with the
// key's last column, in which neighbours are likeliest to differ.
func (b *statements) tellApart(batch *lookup) []string {
	each, terms := make([]string, len(batch.tuples)), make([]string, len(b.view.Key))
	for i, tuple := range batch.tuples {
		for k, c := range b.view.Key {
			terms[len(terms)-1-k] = c.Quoted + " = " + tuple[k]
		}
		each[i] = strings.Join(terms, " AND ")
	}
	return each
}

func (w *writer) equals(c *Column, v value.Value) string {
	switch {
	case v.Kind != value.Null:
		return w.dialect.Equals(c, c.inZone(v))
	case c.ZeroDates && c.Normalize != nil: // A zero date may have been read as NULL.
		return c.isNullOrZero()
	}
	return c.Quoted + " IS NULL"
}

// asStored returns an IN condition, followed by AND, for each key column that holds values of several kinds. An index
// can serve it. It finds only the spellings given, which are the table's own.
func (b *statements) asStored(keys []value.Cells) (conditions string) {
	for k, c := range b.view.Key {
		if c.MixedKinds && c.Charset == "" && c.zone == nil &&
			!slices.ContainsFunc(keys, func(key value.Cells) bool { return key.At(k).Kind == value.Null }) {
			conditions += c.Quoted + " IN (" + List(keys, func(key value.Cells) string {
				return string(b.dialect.AppendValue(nil, c, c.inZone(key.At(k)), b.script))
			}) + ") AND "
		}
	}
	return conditions
}
