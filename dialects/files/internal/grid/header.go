package grid

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/dialects/files/internal/codec"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Header maps the cells of a grid's rows to named columns.
type Header struct {
	// Line is the number of the line or row that holds the header.
	Line  int
	Names []string
	// positions holds each column's place in a row. A place that has no name,
	// and no value in the sample, is not a column.
	positions []int
}

// Header reads the sample's first row as the header. With an error, the result's Line says where the fault is.
func (s Sample) Header() (Header, error) {
	if len(s) == 0 {
		return Header{}, nil
	}
	h, seen := Header{Line: s[0].Line}, map[string]bool{}
	for i, name := range s[0].Cells {
		if name == "" {
			hasValue := func(row Row) bool { return i < len(row.Cells) && row.Cells[i] != "" }
			if !slices.ContainsFunc(s, hasValue) {
				continue
			}
			name = fmt.Sprintf("column_%d", i+1)
		}
		switch {
		case strings.Contains(name, "\x00"):
			return h, codec.ErrEncoding // UTF-16 without a byte order mark.
		case seen[name]:
			return h, fmt.Errorf("the header repeats the column name %q", name)
		}
		seen[name] = true
		h.Names, h.positions = append(h.Names, name), append(h.positions, i)
	}
	return h, nil
}

// Record returns the fields of a row that belong to columns, with NULL for those that a short row lacks. It
// overwrites fields.
func (h *Header) Record(fields []value.Value) ([]value.Value, error) {
	n := len(h.positions)
	if len(fields) == n && h.positions[n-1] == n-1 {
		return fields, nil
	}
	record := fields[:0]
	for i, field := range fields {
		switch {
		case len(record) < len(h.positions) && h.positions[len(record)] == i:
			record = append(record, field)
		case !value.IsBlank(field.Bytes):
			return nil, fmt.Errorf("column %d has a value but no name in the header", i+1)
		}
	}
	for len(record) < len(h.positions) {
		record = append(record, value.Value{})
	}
	return record, nil
}
