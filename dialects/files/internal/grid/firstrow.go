package grid

import (
	"regexp"
	"slices"
	"strconv"
	"sync"
)

// shapes has the forms that values have and names seldom do: numbers and amounts, dates and times, e-mail addresses,
// UUIDs, truth values, and codes such as AB-1024.
var shapes = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{
		regexp.MustCompile(`^(\d{1,4}[-/.]\d\d?[-/.]\d{1,4}([ T]\d.*)?|\d\d?:\d\d(:[\d.]+)?)$`),
		regexp.MustCompile(`^[-+(]?\p{Sc}?-?[.,]?\d[\d.,' ]*([eE][-+]?\d+)?[%\p{Sc})]?$`),
		regexp.MustCompile(`^[^@\s]+@[^@\s]+\.\w+$`),
		regexp.MustCompile(`^(?i)[\da-f]{8}(-?[\da-f]{4}){3}-?[\da-f]{12}$`),
		regexp.MustCompile(`^(?i)(true|false)$`),
		regexp.MustCompile(`^[A-Z]{1,4}[-_]?\d{3,}$`),
	}
})

// shapeOf returns a position in shapes, or -1 for any other text.
func shapeOf(cell string) int {
	return slices.IndexFunc(shapes(), func(shape *regexp.Regexp) bool { return shape.MatchString(cell) })
}

// likeness is how the first row of a grid compares with those below it.
type likeness int

const (
	// unknown is for rows of free text, which names and values look like equally.
	unknown likeness = iota
	// likeData means that the row looks like the others in some column, and stands out in none.
	likeData
	likeHeader
)

// placeholder matches what people and databases write for a value that is missing.
var placeholder = regexp.MustCompile(`^(?i)(\\N|null|none|nan|#?n/?a|[-?]*)$`)

// judgeFirstRow takes the texts that the user has said are NULL.
func (s Sample) judgeFirstRow(nulls []string) likeness {
	first, verdict := s[0].Cells, unknown
	if isCount(first) {
		return likeHeader
	}
	missing := func(cell string) bool { return placeholder.MatchString(cell) || slices.Contains(nulls, cell) }
	for i, heading := range first {
		below := slices.DeleteFunc(s[1:].column(i), missing)
		shape := commonShape(below)
		switch {
		case len(below) == 0:
		case missing(heading):
			// Only the labels of rows, which come first, are commonly left without a heading.
			if shape >= 0 && slices.ContainsFunc(first[:i], func(cell string) bool { return cell != "" }) {
				verdict = likeData
			}
		case shape < 0:
			repeats := slices.DeleteFunc(below, func(cell string) bool { return cell != heading })
			if len(repeats) > 1 && !s.repeatsFirstRow() {
				verdict = likeData
			}
		case shapeOf(heading) != shape:
			return likeHeader
		case !isYearHeading(first, i, below):
			verdict = likeData
		}
	}
	return verdict
}

func (s Sample) column(i int) (cells []string) {
	for _, row := range s {
		if i < len(row.Cells) {
			cells = append(cells, row.Cells[i])
		}
	}
	return cells
}

func (s Sample) repeatsFirstRow() bool {
	return slices.ContainsFunc(s[1:], func(row Row) bool { return slices.Equal(row.Cells, s[0].Cells) })
}

// commonShape returns the shape that most cells have, or -1. The others may be such as "n/a".
func commonShape(cells []string) int {
	counts := map[int]int{}
	for _, cell := range cells {
		shape := shapeOf(cell)
		counts[shape]++
		if 2*counts[shape] > len(cells) {
			return shape
		}
	}
	return -1
}

// isCount reports whether the cells after the first are numbered in turn: from 0, as pandas heads columns that have no
// names, or for longer than data is likely to be.
func isCount(cells []string) bool {
	const likely = 5
	if len(cells) > 0 && cells[0] != "0" {
		cells = cells[1:]
	}
	if len(cells) < 3 {
		return false
	}
	start, _ := strconv.Atoi(cells[0])
	for i, cell := range cells {
		if cell != strconv.Itoa(start+i) {
			return false
		}
	}
	return start == 0 || len(cells) > likely
}

// isYearHeading reports whether the cell at i is a year that heads other values, or stands beside the next or the last.
func isYearHeading(row []string, i int, below []string) bool {
	year := yearOf(row[i])
	beside := func(at int) bool {
		return at >= 0 && at < len(row) && (yearOf(row[at]) == year+1 || yearOf(row[at]) == year-1)
	}
	isOther := func(cell string) bool { return yearOf(cell) == 0 }
	return year != 0 && (beside(i-1) || beside(i+1) || slices.ContainsFunc(below, isOther))
}

func yearOf(cell string) int {
	if year, _ := strconv.Atoi(cell); year >= 1700 && year <= 2200 {
		return year
	}
	return 0
}
