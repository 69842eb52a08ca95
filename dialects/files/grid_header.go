package files

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile/value"
)

// header maps a grid's cells to columns.
type header struct {
	line  int
	names []string
	// positions holds each column's place in a row. Cells with no name and, in the sample, no values are left out.
	positions []int
}

// header reads the sample's first row as the header.
func (s sample) header() (header, error) {
	if len(s) == 0 {
		return header{}, nil
	}
	h, seen := header{line: s[0].line}, map[string]bool{}
	for i, name := range s[0].cells {
		if name == "" {
			if !slices.ContainsFunc(s, func(row gridRow) bool { return i < len(row.cells) && row.cells[i] != "" }) {
				continue
			}
			name = fmt.Sprintf("column_%d", i+1)
		}
		switch {
		case strings.Contains(name, "\x00"):
			return h, errEncoding // UTF-16 without a byte order mark.
		case seen[name]:
			return h, fmt.Errorf("the header repeats the column name %q", name)
		}
		seen[name] = true
		h.names, h.positions = append(h.names, name), append(h.positions, i)
	}
	return h, nil
}

// record returns the fields that are columns, with NULL for those that a short row lacks. It reuses the slice.
func (h *header) record(fields []value.Value) ([]value.Value, error) {
	if n := len(h.positions); len(fields) == n && h.positions[n-1] == n-1 {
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
