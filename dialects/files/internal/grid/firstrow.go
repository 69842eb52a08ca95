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

// startsWithData reports whether the first row looks like those below it: in some column it does, and in none does it
// stand out. nulls has the texts that the user has said are NULL.
func (s Sample) startsWithData(nulls []string) bool {
	first, alike := s[0].Cells, false
	if isCount(first) {
		return false
	}
	blank := func(cell string) bool {
		return cell == "" || cell == `\N` || cell == "NULL" || slices.Contains(nulls, cell)
	}
	for i, heading := range first {
		below := slices.DeleteFunc(s[1:].column(i), blank)
		if blank(heading) || len(below) == 0 {
			continue
		}
		shape := commonShape(below)
		switch {
		case shape < 0:
			repeats := slices.DeleteFunc(below, func(cell string) bool { return cell != heading })
			alike = alike || len(repeats) > 1 && !s.repeatsFirstRow()
		case shapeOf(heading) != shape:
			return false
		case !isYearHeading(first, i, below):
			alike = true
		}
	}
	return alike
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
		if counts[shape]++; 2*counts[shape] > len(cells) {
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
