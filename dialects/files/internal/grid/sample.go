package grid

import (
	"slices"
	"strings"
	"unicode"

	"github.com/reconcile/reconcile/reconcile/value"
)

const (
	// SampleRows is how many rows a [Sample] should have.
	SampleRows = 100
	// sampleCellBytes is how much of each cell a sample keeps.
	sampleCellBytes = 4096
	// MaxTitleRows is how many rows above the header may be skipped as titles.
	MaxTitleRows = 20
)

// Row is a row of a sheet or of delimited text.
type Row struct {
	// Line is the number of the line or row, counted from 1.
	Line int
	// Cells have no white space around them, and long ones are cut short.
	Cells []string
	// Filled counts the cells that are not empty.
	Filled int
	// untrimmed is Cells with their white space.
	untrimmed []string
	// belowWideTitle is set for a header above which a row of several values was skipped.
	belowWideTitle bool
}

// Sample is the first rows of a grid, without those that have no value.
type Sample []Row

// Add appends a row, unless all its fields are NULL.
func (s *Sample) Add(line int, fields []value.Value) {
	if !AllNull(fields) {
		*s = append(*s, NewRow(line, fields))
	}
}

// NewRow copies some fields.
func NewRow(line int, fields []value.Value) Row {
	row := Row{Line: line, Cells: make([]string, len(fields)), untrimmed: make([]string, len(fields))}
	for i, field := range fields {
		row.untrimmed[i] = string(field.Bytes[:min(len(field.Bytes), sampleCellBytes)])
		row.Cells[i] = strings.TrimSpace(row.untrimmed[i])
		if row.Cells[i] != "" {
			row.Filled++
		}
	}
	return row
}

// AllNull reports whether a row has no value at all.
func AllNull(fields []value.Value) bool {
	for _, field := range fields {
		if field.Kind != value.Null {
			return false
		}
	}
	return true
}

// Pad adds empty cells to the rows, so that all are as long as the longest.
func (s Sample) Pad() {
	width := 0
	for _, row := range s {
		width = max(width, len(row.Cells))
	}
	for i, row := range s {
		empty := make([]string, width-len(row.Cells))
		s[i].Cells, s[i].untrimmed = slices.Concat(row.Cells, empty), slices.Concat(row.untrimmed, empty)
	}
}

// MayBePartial reports whether the sample, once its titles are skipped, is so long that more rows may follow it.
func (s Sample) MayBePartial() bool { return len(s) > SampleRows-MaxTitleRows }

// SkipTitles returns the sample from its header on. Where the rows above might be data rather than titles, it skips
// nothing, and the first row is the header.
func (s Sample) SkipTitles() Sample {
	for i := 1; i < min(len(s), MaxTitleRows+1); i++ {
		if s[i:].isTable() && s.areTitles(i) {
			s[i].belowWideTitle = slices.ContainsFunc(s[:i], Row.isWide)
			return s[i:]
		}
	}
	return s
}

// isTable reports whether the first row could name the columns of most of the others.
func (s Sample) isTable() bool {
	header, fitting := s[0], 0
	for _, row := range s[1:] {
		named := row.Filled <= header.Filled || header.lacksOnlyIndex()
		if len(row.Cells) == len(header.Cells) && row.Filled > 1 && named {
			fitting++
		}
	}
	first := slices.IndexFunc(header.Cells, func(cell string) bool { return cell != "" })
	return header.Filled > 1 && isName(header.Cells[first]) && 2*fitting >= len(s)-1
}

// areTitles reports whether the rows above s[n] are titles rather than a header and its data.
func (s Sample) areTitles(n int) bool {
	header, afterGap := s[n], s[n].Line > s[n-1].Line+1
	allNames := !slices.ContainsFunc(header.Cells, func(cell string) bool { return cell != "" && !isName(cell) })
	standsOut := s[n:].namesStandOut()
	wide := 0
	for _, row := range s[:n] {
		switch {
		case row.isComment():
		case row.Filled >= header.Filled, row.lacksOnlyIndex() && len(row.Cells) == len(header.Cells) && !afterGap:
			return false
		case row.isWide():
			wide++
		}
	}
	if wide > 0 {
		return wide == 1 && allNames && (afterGap || standsOut)
	}
	// Rows of one cell may also be a file of one column, whose values hold the separator.
	padded := len(s[0].Cells) == len(header.Cells)
	if n+1 == len(s) {
		return n == 1 && allNames && (afterGap || padded)
	}
	words := len(strings.Fields(s[0].Cells[0]))
	phrase := words > 1 && words+header.Filled > 4 && !slices.ContainsFunc(header.Cells, hasDigit)
	return afterGap || allNames && (standsOut || padded || phrase) || padded && header.Filled > 2
}

// namesStandOut reports whether some column has digits in every value, and none in its first row.
func (s Sample) namesStandOut() bool {
	for i, name := range s[0].Cells {
		with, without := 0, 0
		for _, row := range s[1:] {
			switch {
			case i >= len(row.Cells) || row.Cells[i] == "":
			case hasDigit(row.Cells[i]):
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

func (r Row) isComment() bool { return strings.HasPrefix(r.Cells[0], "# ") }

// isWide reports whether the row has several values, and is neither a comment nor a label such as "Printed on:".
func (r Row) isWide() bool {
	return r.Filled > 1 && !r.isComment() && !strings.Contains(r.Cells[0], ":")
}

// lacksOnlyIndex reports whether the row is a header as pandas and R write one, with no name for the row labels.
func (r Row) lacksOnlyIndex() bool { return r.Cells[0] == "" && r.Filled == len(r.Cells)-1 }

func isName(cell string) bool { return strings.ContainsFunc(cell, unicode.IsLetter) }

func hasDigit(cell string) bool { return strings.ContainsFunc(cell, unicode.IsDigit) }

// Above returns the rows before a line, or all of them if that is 0.
func (s Sample) Above(line int) Sample {
	return slices.DeleteFunc(s, func(row Row) bool { return line > 0 && row.Line >= line })
}
