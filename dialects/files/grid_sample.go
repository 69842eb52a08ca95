package files

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"github.com/reconcile/reconcile/reconcile/value"
)

const (
	// A grid's layout is judged from its first rows that are not blank, and from the start of each cell.
	sampleRows      = 100
	sampleCellBytes = 4096
	maxTitleRows    = 20
)

// gridRow is a row of a sheet or of delimited text.
type gridRow struct {
	line int
	// cells have no space around them.
	cells []string
	// filled counts the cells that are not empty.
	filled int
}

// sample is the first rows of a grid that are not blank.
type sample []gridRow

func (s *sample) add(line int, fields []value.Value) {
	if isBlank(fields) {
		return
	}
	row := gridRow{line: line, cells: make([]string, len(fields))}
	for i, field := range fields {
		text := bytes.TrimSpace(field.Bytes)
		if row.cells[i] = string(text[:min(len(text), sampleCellBytes)]); len(text) > 0 {
			row.filled++
		}
	}
	*s = append(*s, row)
}

// isBlank reports whether a row has no value at all.
func isBlank(fields []value.Value) bool {
	for _, field := range fields {
		if field.Kind != value.Null {
			return false
		}
	}
	return true
}

// fromHeader drops the titles above the header. Where that might drop data it
// drops nothing, and the first row is the header.
func (s sample) fromHeader() sample {
	for i := 1; i < min(len(s), maxTitleRows+1); i++ {
		if s[i:].isTable() && s.areTitles(i) {
			return s[i:]
		}
	}
	return s
}

// isTable reports whether the first row could name the columns of most of the others.
func (s sample) isTable() bool {
	header, fitting := s[0], 0
	for _, row := range s[1:] {
		if len(row.cells) == len(header.cells) && row.filled > 1 && (row.filled <= header.filled || header.lacksOnlyIndex()) {
			fitting++
		}
	}
	first := slices.IndexFunc(header.cells, func(cell string) bool { return cell != "" })
	return header.filled > 1 && isName(header.cells[first]) && 2*fitting >= len(s)-1
}

// areTitles reports whether the rows above s[n] are titles rather than a header and its data.
func (s sample) areTitles(n int) bool {
	header, apart := s[n], s[n].line > s[n-1].line+1
	allNames := !slices.ContainsFunc(header.cells, func(cell string) bool { return cell != "" && !isName(cell) })
	standsOut := s[n:].namesStandOut()
	tabular := 0
	for _, row := range s[:n] {
		switch first := row.cells[0]; {
		case strings.HasPrefix(first, "# "):
		case row.filled >= header.filled, row.lacksOnlyIndex() && len(row.cells) == len(header.cells) && !apart:
			return false
		case row.filled > 1 && !strings.Contains(first, ":"):
			tabular++
		}
	}
	if tabular > 0 {
		return tabular == 1 && allNames && (apart || standsOut)
	}
	// Rows of one cell may also be a file of one column, whose values hold the separator.
	padded := len(s[0].cells) == len(header.cells)
	if n+1 == len(s) {
		return n == 1 && allNames && (apart || padded)
	}
	words := len(strings.Fields(s[0].cells[0]))
	phrase := words > 1 && words+header.filled > 4 && !slices.ContainsFunc(header.cells, hasDigit)
	return apart || allNames && (standsOut || padded || phrase) || padded && header.filled > 2
}

// namesStandOut reports whether some column has digits in every value, and none in its first row.
func (s sample) namesStandOut() bool {
	for i, name := range s[0].cells {
		with, without := 0, 0
		for _, row := range s[1:] {
			switch {
			case i >= len(row.cells) || row.cells[i] == "":
			case hasDigit(row.cells[i]):
				with++
			default:
				without++
			}
		}
		if with > 0 && without == 0 && name != "" && !hasDigit(name) {
			return true
		}
	}
	return false
}

// lacksOnlyIndex reports whether the row is a header as pandas and R write one, with no name for the row labels.
func (r gridRow) lacksOnlyIndex() bool { return r.cells[0] == "" && r.filled == len(r.cells)-1 }

func isName(cell string) bool { return strings.ContainsFunc(cell, unicode.IsLetter) }

func hasDigit(cell string) bool { return strings.ContainsFunc(cell, unicode.IsDigit) }
