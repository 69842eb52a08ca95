package grid

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/reconcile/reconcile/dialects/files/internal/codec"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Header maps the cells of a grid's rows to named columns.
type Header struct {
	// Line is the number of the line or row that holds the header. It is 0 if there is none.
	Line  int
	Names []string
	// positions holds each column's place in a row. A place that has no name,
	// and no value in the sample, is not a column.
	positions []int
	// repeats is [dataset.Schema.Repeats].
	repeats map[string]string
	// assumed is set if neither the user nor the rows show that the first of them is a header.
	assumed bool
}

// FromHeader skips any titles, unless the user has stated the header's line, or that there is none.
func (s Sample) FromHeader(line int) Sample {
	if line == 0 {
		return s.SkipTitles()
	}
	return s
}

// Header reads the sample's first row as the header, unless line is [dataset.NoHeader]. Any other line but 0 is the
// one that the user has stated. With an error, the result's Line says where the fault is.
func (s Sample) Header(source *codec.Source, line int) (Header, error) {
	switch {
	case len(s) == 0 && line > 1:
		return Header{Line: line}, errors.New("no header starts there")
	case len(s) == 0 && line != dataset.NoHeader && source.SkipFooter != nil && *source.SkipFooter > 0:
		return Header{Line: 1}, errors.New("the footer that is left out is longer than all the rows")
	case len(s) == 0:
		return Header{}, nil
	case line == dataset.NoHeader:
		return numberedHeader(len(s[0].Cells)), nil
	case line > 0 && s[0].Line != line:
		return Header{Line: line}, errors.New("no header starts there")
	case line > 0:
		return s.namedHeader()
	}
	likeness := s.judgeFirstRow(source.Null)
	if likeness == likeData {
		return Header{Line: s[0].Line}, fmt.Errorf(
			"it is ambiguous whether this is a header, since it looks like the data below it: use %s if the file "+
				"has none, or else %s", source.Option("header", "none"), source.Option("header", fmt.Sprint(s[0].Line)))
	}
	h, err := s.namedHeader()
	h.assumed = likeness == unknown
	return h, err
}

func positionalName(i int) string { return fmt.Sprintf("column_%d", i+1) }

func numberedHeader(width int) (h Header) {
	for i := range width {
		h.Names, h.positions = append(h.Names, positionalName(i)), append(h.positions, i)
	}
	return h
}

// Schema returns what the header and the sample that it comes from tell. Rows counts only those of the sample.
func (h *Header) Schema(source *codec.Source, s Sample) dataset.Schema {
	schema := dataset.Schema{Columns: codec.UntypedColumns(h.Names)}
	if h.Line == 0 {
		schema.Positional = len(h.Names)
	}
	schema.Rows, schema.Repeats = int64(len(h.body(s))), h.repeats
	for i := 0; h.assumed && i < len(h.positions); i++ {
		schema.AssumedHeader = append(schema.AssumedHeader, s[0].untrimmed[h.positions[i]])
	}
	if len(s) > 0 && s[0].belowWideTitle {
		schema.Warnings = append(schema.Warnings, fmt.Sprintf(
			"left out what is above line %d of %s, as titles: if the header is there, name its line, as with %s",
			h.Line, source.Path, source.Option("header", "1")))
	}
	if skipped := source.SkipFooter; skipped != nil && *skipped > 0 {
		schema.Warnings = append(schema.Warnings,
			fmt.Sprintf("left out the last %s of %s", english.Plural(*skipped, "row", ""), source.Path))
	}
	if len(h.repeats) > 0 {
		schema.Warnings = append(schema.Warnings, fmt.Sprintf("%s repeats headings, whose later columns are named %s",
			source.Path, strings.Join(slices.Sorted(maps.Keys(h.repeats)), ", ")))
	}
	return schema
}

// body returns the rows of a sample that are below the header.
func (h *Header) body(s Sample) Sample {
	if h.Line == 0 || len(s) == 0 {
		return s
	}
	return s[1:]
}

func (s Sample) namedHeader() (Header, error) {
	h, seen := Header{Line: s[0].Line}, map[string]bool{}
	for i, name := range s[0].Cells {
		if name == "" {
			hasValue := func(row Row) bool { return i < len(row.Cells) && row.Cells[i] != "" }
			if !slices.ContainsFunc(s, hasValue) {
				continue
			}
			name = positionalName(i)
		}
		switch {
		case strings.Contains(name, "\x00"):
			return h, codec.ErrWideText
		case seen[name]:
			name = h.rename(name, func(other string) bool { return seen[other] || slices.Contains(s[0].Cells, other) })
		}
		seen[name] = true
		h.Names, h.positions = append(h.Names, name), append(h.positions, i)
	}
	return h, nil
}

// rename numbers a heading that an earlier column has too, as in name_2.
func (h *Header) rename(heading string, taken func(string) bool) string {
	if h.repeats == nil {
		h.repeats = map[string]string{}
	}
	for n := 2; ; n++ {
		if name := fmt.Sprintf("%s_%d", heading, n); !taken(name) {
			h.repeats[name] = heading
			return name
		}
	}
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
