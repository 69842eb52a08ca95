package sqltable

import (
	"bytes"

	"github.com/reconcile/reconcile/reconcile/value"
)

// PackSeparator separates the columns that [Syntax.Pack] joins. No number, boolean, time or UUID contains it.
const PackSeparator = '|'

// packColumns returns what to select for some columns. It joins each run of columns that cannot contain [PackSeparator]
// into one expression, together with a text column that follows the run. Text comes only last, so it may contain the
// separator.
func (s *Syntax) packColumns(columns []*Column) (packed []*Column) {
	if s.Pack == nil || len(columns) > maxPackedWidth {
		return columns
	}
	for len(columns) > 0 {
		n := 0
		for n < min(len(columns), maxPackedColumns) && lacksSeparator(columns[n].Type.Kind) {
			n++
		}
		if n < len(columns) && columns[n].Type.Kind == value.Text {
			n++
		}
		if n < 2 {
			packed, columns = append(packed, columns[0]), columns[1:]
			continue
		}
		packed, columns = append(packed, &Column{Read: s.Pack(columns[:n]), parts: columns[:n]}), columns[n:]
	}
	return packed
}

// maxPackedWidth is the number of columns past which the server takes longer to plan a statement that packs them than
// the driver would to read them singly. Packing names each several times, and each name is sought among them all.
const maxPackedWidth = 400

// maxPackedColumns keeps an expression within the number of arguments that an SQL function may have.
const maxPackedColumns = 40

func lacksSeparator(kind value.Kind) bool {
	return kind.Numeric() || kind.Dated() || kind == value.Bool || kind == value.Time || kind == value.UUID
}

// unpack splits a packed value, and appends a cell for each of its columns.
func unpack(row value.Cells, parts []*Column, raw []byte) value.Cells {
	for _, c := range parts[:len(parts)-1] {
		var part []byte
		end := bytes.IndexByte(raw, PackSeparator)
		if end >= 0 {
			part, raw = raw[:end], raw[end+1:]
		} else {
			part, raw = raw, nil
		}
		if len(part) == 0 {
			row = row.Append(value.Null, nil)
		} else {
			row = c.Append(row, c.Type.Kind, part)
		}
	}
	if raw == nil {
		return row.Append(value.Null, nil)
	}
	last := parts[len(parts)-1]
	return last.Append(row, last.Type.Kind, raw)
}
