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
	// variables has the SQL that stands for some columns' values in the next statement, which is then for one row.
	variables map[*Column]string
}

func (b *statements) appendValue(dst []byte, c *Column, v value.Value) []byte {
	if reference, ok := b.variables[c]; ok {
		return append(dst, reference...)
	}
	return b.dialect.AppendValue(dst, c, v, b.script)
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
		dst = b.appendValue(dst, columns[i], v)
	}
	return dst
}

func (b *statements) literal(position int, row value.Cells) string {
	c := b.columns[position]
	return string(b.dialect.AppendValue(nil, c, c.inZone(row.At(position)), b.script))
}

// appendNext appends a statement for as many of the first changes as one can take, and returns their number.
func (b *statements) appendNext(dst []byte, changes []dataset.Change) ([]byte, int) {
	if len(changes[0].New) > LargeBytes {
		dst = GrowForValues(dst, changes[0].New.Values(nil))
	}
	if len(b.variables) > 0 {
		changes = changes[:1]
	}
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
		return appendAll(dst, "DELETE FROM ", b.view.From, " WHERE ", condition), n
	}
	dst = b.appendSettings(appendAll(dst, b.syntax.Update, " ", b.view.From, " SET "), changes[:n], each)
	for i, c := range b.columns {
		if slices.Contains(b.OnUpdateColumns, c.Name) && !slices.Contains(changes[0].Columns, i) {
			dst = appendAll(dst, ", ", keepValue(c))
		}
	}
	return appendAll(dst, " WHERE ", condition), n
}

func appendAll(dst []byte, parts ...string) []byte {
	for _, part := range parts {
		dst = append(dst, part...)
	}
	return dst
}

// appendSettings appends the assignments of an update. The changes are of the same columns, and each has their
// conditions.
func (b *statements) appendSettings(dst []byte, changes []dataset.Change, each []string) []byte {
	rows := make([][]value.Value, len(changes))
	for k, change := range changes {
		rows[k] = change.New.Values(make([]value.Value, 0, len(b.columns)))
	}
	operand, whens := "", each
	if key := b.view.Key[0]; len(rows) > 1 && len(b.view.Key) == 1 && key.Type.IntegerBits > 0 && !key.MixedKinds {
		// In a wide table, the server takes long to find each name. This names the key once for each column.
		if literals, ok := trimAll(each, key.Quoted+" = "); ok {
			operand, whens = " "+key.Quoted, literals
		}
	}
	for n, i := range changes[0].Columns {
		if n > 0 {
			dst = append(dst, ", "...)
		}
		c := b.columns[i]
		dst = appendAll(dst, c.Quoted, " = ")
		if !slices.ContainsFunc(rows[1:], func(row []value.Value) bool { return !sameBytes(row[i], rows[0][i]) }) {
			dst = b.appendValue(dst, c, c.inZone(rows[0][i]))
			continue
		}
		dst = appendAll(dst, "CASE", operand)
		for k, row := range rows {
			dst = b.dialect.AppendValue(appendAll(dst, " WHEN ", whens[k], " THEN "), c, c.inZone(row[i]), b.script)
		}
		// The ELSE is never reached: it gives the literals the column's type.
		dst = appendAll(dst, " ELSE ", c.Quoted, " END")
	}
	return dst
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
