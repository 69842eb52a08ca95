package sqltable

import (
	"bytes"

	"github.com/reconcile/reconcile/reconcile/value"
)

// PackSeparator is in no number, boolean, time or UUID.
const PackSeparator = '|'

// pack joins each run of columns with a fixed alphabet into one, with the text
// column that follows it. Text comes only last, so it may hold the separator.
func (s *Syntax) packColumns(columns []*Column) (packed []*Column) {
	if s.Pack == nil {
		return columns
	}
	for len(columns) > 0 {
		n := 0
		for n < min(len(columns), mostParts) && fixedAlphabet(columns[n].Type.Kind) {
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

// mostParts keeps within the number of arguments that a function may have.
const mostParts = 40

func fixedAlphabet(kind value.Kind) bool {
	return kind.Numeric() || kind.Dated() || kind == value.Bool || kind == value.Time || kind == value.UUID
}

// unpack appends a cell for each of the parts.
func unpack(row value.Cells, parts []*Column, raw []byte) value.Cells {
	for _, c := range parts[:len(parts)-1] {
		var part []byte
		if end := bytes.IndexByte(raw, PackSeparator); end >= 0 {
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
