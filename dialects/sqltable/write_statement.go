package sqltable

import (
	"bytes"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

const (
	// statementBytes is about the most SQL in one statement, unless a single row takes more.
	statementBytes = 256 << 10
	// statementRows is the most rows that one statement updates or deletes. Each is tested against them all.
	statementRows = 100
)

// statements builds SQL for changes.
type statements struct {
	*writer
	script bool
	values []value.Value
}

// written returns the columns that an insert of such a row names.
func (b *statements) written(row value.Cells) []*Column {
	return writable(b.columns[:len(row.Values(nil))])
}

// row returns what the written columns are to hold, valid until the next call.
func (b *statements) row(cells value.Cells) []value.Value {
	b.values = b.values[:0]
	for i, v := range cells.All() {
		if c := b.columns[i]; !c.Generated {
			b.values = append(b.values, c.inZone(v))
		}
	}
	return b.values
}

func (w *writer) insertHead(columns []*Column) string {
	return w.syntax.Insert + " INTO " + w.view.Relation.From + " (" + Names(columns) + ")" + w.syntax.Override
}

func (b *statements) appendRow(dst []byte, columns []*Column, row value.Cells) []byte {
	for i, v := range b.row(row) {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		dst = b.dialect.AppendValue(dst, columns[i], v, b.script)
	}
	return dst
}

func (b *statements) literal(position int, row value.Cells) string {
	c := b.columns[position]
	return string(b.dialect.AppendValue(nil, c, c.inZone(row.At(position)), b.script))
}

// appendNext appends a statement for as many of the first changes as one can take, and returns their number.
func (b *statements) appendNext(dst []byte, changes []dataset.Change) ([]byte, int) {
	if changes[0].Operation() == dataset.Insert {
		return b.appendInsert(dst, changes)
	}
	n := 1
	if !b.script {
		most := statementSize(changes)
		for n < most && slices.Equal(changes[n].Columns, changes[0].Columns) {
			n++
		}
	}
	condition, each := b.matching(oldRows(changes[:n]))
	if changes[0].Operation() == dataset.Delete {
		return append(dst, "DELETE FROM "+b.view.From+" WHERE "+condition...), n
	}
	settings := b.settings(changes[:n], each)
	for i, c := range b.columns {
		if slices.Contains(b.OnUpdateColumns, c.Name) && !slices.Contains(changes[0].Columns, i) {
			settings = append(settings, keepValue(c))
		}
	}
	return append(dst, b.syntax.Update+" "+b.view.From+" SET "+strings.Join(settings, ", ")+" WHERE "+condition...), n
}

// settings returns the assignments of an update. The changes are of the same columns, and each has their conditions.
func (b *statements) settings(changes []dataset.Change, each []string) (settings []string) {
	rows := make([][]value.Value, len(changes))
	for k, change := range changes {
		rows[k] = change.New.Values(nil)
	}
	operand, whens := "", each
	if key := b.view.Key[0]; len(b.view.Key) == 1 && key.Type.IntegerBits > 0 && !key.MixedKinds {
		// In a wide table, the server takes long to find each name. This names the key once for each column.
		if literals, ok := trimAll(each, key.Quoted+" = "); ok {
			operand, whens = " "+key.Quoted, literals
		}
	}
	var sql []byte
	for _, i := range changes[0].Columns {
		c := b.columns[i]
		sql = append(sql[:0], c.Quoted+" = "...)
		if !slices.ContainsFunc(rows, func(row []value.Value) bool { return !sameBytes(row[i], rows[0][i]) }) {
			settings = append(settings, string(b.dialect.AppendValue(sql, c, c.inZone(rows[0][i]), b.script)))
			continue
		}
		sql = append(sql, "CASE"+operand...)
		for k, row := range rows {
			sql = append(append(append(sql, " WHEN "...), whens[k]...), " THEN "...)
			sql = b.dialect.AppendValue(sql, c, c.inZone(row[i]), b.script)
		}
		// The ELSE is never reached: it gives the literals the column's type.
		settings = append(settings, string(append(sql, " ELSE "+c.Quoted+" END"...)))
	}
	return settings
}

func sameBytes(a, b value.Value) bool { return a.Kind == b.Kind && bytes.Equal(a.Bytes, b.Bytes) }

// trimAll removes a prefix from each of some texts, and reports whether they all had it.
func trimAll(texts []string, prefix string) ([]string, bool) {
	trimmed := make([]string, len(texts))
	for i, text := range texts {
		var ok bool
		if trimmed[i], ok = strings.CutPrefix(text, prefix); !ok {
			return nil, false
		}
	}
	return trimmed, true
}

// statementSize returns how many of the first changes one statement can name row by row. It is at least 1.
func statementSize(changes []dataset.Change) int {
	n, size := 1, len(changes[0].New)
	for n < min(len(changes), statementRows) && size+len(changes[n].New) <= statementBytes {
		n, size = n+1, size+len(changes[n].New)
	}
	return n
}

func keepValue(c *Column) string { return c.Quoted + " = " + c.Quoted }

func (b *statements) appendInsert(dst []byte, changes []dataset.Change) (_ []byte, n int) {
	start, columns := len(dst), b.written(changes[0].New)
	dst = append(dst, b.insertHead(columns)+" VALUES\n("...)
	for ; n == 0 || n < len(changes) && len(dst)-start+len(changes[n].New) < statementBytes; n++ {
		if n > 0 {
			dst = append(dst, "),\n("...)
		}
		dst = b.appendRow(dst, columns, changes[n].New)
	}
	return append(dst, ')'), n
}

func oldRows(changes []dataset.Change) []value.Cells {
	rows := make([]value.Cells, len(changes))
	for i, change := range changes {
		rows[i] = change.Old
	}
	return rows
}

// holds returns the condition that a row of the table has the values of another at some positions.
func (w *writer) holds(row value.Cells, positions []int) string {
	terms, values := make([]string, len(positions)), row.Values(make([]value.Value, 0, 16))
	for n, i := range positions {
		terms[n] = w.equals(w.columns[i], values[i])
	}
	return strings.Join(terms, " AND ")
}

// matching returns a condition for exactly some rows of the table, and for each a condition
// that tells it from the others.
func (b *statements) matching(rows []value.Cells) (all string, each []string) {
	key, keys := b.plan.Selection.Key, make([]value.Cells, len(rows))
	for i, row := range rows {
		keys[i] = row.Pick(nil, key)
	}
	// An exact comparison of text uses no index, so a lookup narrows the rows first.
	var lookups []string
	batches, listed := b.view.lookups(keys), 0
	for _, batch := range batches {
		lookups, listed = append(lookups, b.view.match(batch)), listed+len(batch.tuples)
	}
	lookup := "(" + strings.Join(lookups, " OR ") + ")"
	findable := listed == len(keys) && !slices.ContainsFunc(b.view.Key, func(c *Column) bool { return !c.Findable })
	if findable && b.identifies(batches) {
		return lookup, b.tellApart(rows, batches[0])
	}
	exact := make([]string, len(rows))
	for i, row := range rows {
		each = append(each, b.holds(row, key))
		exact[i] = each[i]
		if len(b.distinguishing) > 0 {
			exact[i] += " AND " + b.holds(row, b.distinguishing)
		}
	}
	all = "(" + strings.Join(exact, " OR ") + ")"
	switch {
	case !findable:
		return b.asStored(keys) + all, each
	case b.script && strings.Contains(lookup, "\r"): // A client may drop it.
		return all, each
	case len(b.distinguishing) > 0,
		slices.ContainsFunc(b.view.Key, func(c *Column) bool { return c.Type.IntegerBits == 0 || c.MixedKinds }):
		return lookup + " AND " + all, each
	default:
		return lookup, each
	}
}

// identifies reports whether a lookup can find only the rows whose keys it was made from. It does if they have just
// been read, and a unique index lets no other row have a key that the server takes for equal.
func (b *statements) identifies(batches []*lookup) bool {
	if b.script || b.LooseKeys || b.inherited() || len(b.distinguishing) > 0 ||
		len(batches) != 1 || batches[0].nulls != nil {
		return false
	}
	return slices.ContainsFunc(b.view.Relation.Indexes, func(index Index) bool {
		return index.Unique && index.Ordered && b.view.keyHas(index.Columns)
	})
}

// tellApart returns a condition for each of the rows that a lookup identifies. The server tries them in turn, so each
// starts with the key's last column, in which neighbours are likeliest to differ.
func (b *statements) tellApart(rows []value.Cells, batch *lookup) []string {
	each, terms := make([]string, len(rows)), make([]string, len(b.view.Key))
	for i, row := range rows {
		for k, c := range b.view.Key {
			term := c.Quoted + " = " + batch.tuples[i][k]
			if c.MixedKinds {
				term = b.equals(c, row.At(b.plan.Selection.Key[k]))
			}
			terms[len(terms)-1-k] = term
		}
		each[i] = strings.Join(terms, " AND ")
	}
	return each
}

func (w *writer) equals(c *Column, v value.Value) string {
	switch {
	case v.Kind != value.Null:
		return w.dialect.Equals(c, c.inZone(v))
	case c.Normalize != nil && c.Type.Kind.Dated(): // A zero date may have been read as NULL.
		return "(" + c.Quoted + " IS NULL OR " + c.Quoted + " = 0)"
	}
	return c.Quoted + " IS NULL"
}

// asStored returns an IN condition, followed by AND, for each key column that holds values of several kinds. An index
// can serve it. It finds only the spellings given, which are the table's own.
func (b *statements) asStored(keys []value.Cells) (conditions string) {
	for k, c := range b.view.Key {
		if c.MixedKinds && c.Charset == "" &&
			!slices.ContainsFunc(keys, func(key value.Cells) bool { return key.At(k).Kind == value.Null }) {
			conditions += c.Quoted + " IN (" + List(keys, func(key value.Cells) string {
				return string(b.dialect.AppendValue(nil, c, c.inZone(key.At(k)), b.script))
			}) + ") AND "
		}
	}
	return conditions
}

// disturbs returns a test of whether an update or a delete would alter or orphan the rows
// that refer to its row by a key.
func (w *writer) disturbs(key ForeignKey) func(dataset.Change) bool {
	inputs := append(w.inputs(key.Own), mentioned(key.PartitionKey, w.columns)...)
	return func(change dataset.Change) bool {
		return change.Operation() == dataset.Delete ||
			slices.ContainsFunc(change.Columns, func(i int) bool { return slices.Contains(inputs, w.columns[i]) })
	}
}

// referred returns a condition that another row refers to the table's row by a foreign key.
func (w *writer) referred(key ForeignKey, changing bool) string {
	quote, from := w.table.db.dialect.Quote, w.view.Relation.From
	var links []string
	for i, own := range key.Own {
		links = append(links, from+"."+quote(own)+" = referrer."+quote(key.Other[i]))
	}
	child := key.rows()
	if key.Table == from {
		// The columns that are referred to need not be unique on MariaDB, so they alone do not name the row.
		naming := slices.Clone(key.Own)
		for _, i := range slices.Concat(w.plan.Selection.Key, w.distinguishing) {
			if c := w.columns[i]; c.Findable {
				naming = append(naming, c.Name)
			}
		}
		var itself []string
		for _, name := range naming {
			itself = append(itself, from+"."+quote(name)+" = referrer."+quote(name))
		}
		links = append(links, "("+strings.Join(itself, " AND ")+") IS NOT TRUE")
		if changing {
			// MySQL lets a statement read the table that it changes only through a copy.
			columns := slices.Compact(slices.Sorted(slices.Values(slices.Concat(naming, key.Other))))
			child = "(SELECT DISTINCT " + List(columns, quote) + " FROM " + child + ")"
		}
	}
	if key.Partition != "" {
		links = append(links, from+"."+key.Partition)
	}
	return "EXISTS (SELECT 1 FROM " + child + " AS referrer WHERE " + strings.Join(links, " AND ") + ")"
}
