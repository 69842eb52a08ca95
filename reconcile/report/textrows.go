package report

import (
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/value"
)

const (
	textCellWidth = 40
	// pageRows is the number of rows that are held to be aligned with each other.
	pageRows = 200
)

func (t *printer) rows(p pair) error {
	var page []shownRow
	note, err := p.eachShown(textCellWidth, func(row shownRow) error {
		page = append(page, row)
		if len(page) == pageRows {
			t.page(p, page)
			page = page[:0]
		}
		return t.err
	})
	if len(page) > 0 {
		t.page(p, page)
	}
	if note != "" {
		t.line(span{dim, indent + note})
	}
	return err
}

// page prints rows as a table that has the key columns, the columns that differ, and as many others as fit the
// width. If even the key and the differing columns do not fit, it prints a line for each changed value instead.
func (t *printer) page(p pair, page []shownRow) {
	headings := p.Headings()
	header, needed := []cell{{}}, []bool{true}
	for i, name := range headings {
		header, needed = append(header, textCell(bold, name)), append(needed, i < max(1, len(p.KeyColumns)))
	}
	table := [][]cell{header}
	for _, row := range page {
		line := append(make([]cell, 0, len(header)), row.label())
		for i, c := range row.cells {
			needed[i+1] = needed[i+1] || c.target != ""
			header[i+1].right = header[i+1].right || c.kind.Numeric()
			line = append(line, c.cell())
		}
		table = append(table, line)
	}

	t.line()
	shown, fits := fitColumns(columnWidths(table), needed, t.width)
	if !fits && len(p.KeyColumns) > 0 {
		t.changeLines(headings, len(p.KeyColumns), page)
		return
	}
	for r, row := range table {
		table[r] = make([]cell, len(shown))
		for n, i := range shown {
			table[r][n] = cell{row[i].spans, header[i].right}
		}
	}
	t.table(table...)
	hidden := len(header) - len(shown)
	if hidden > 0 {
		t.line(span{dim, indent + "no room for " + countOf(int64(hidden), "more column")})
	}
}

func (r shownRow) label() cell { return textCell(rowStyles[r.kind], r.kind.String()) }

func (c shownCell) cell() cell {
	switch {
	case c.target != "":
		return cell{spans: []span{{red, c.text}, {yellow, " → "}, {cyan, c.target}}}
	case c.kind == value.Null:
		return textCell(dim, c.text)
	}
	return textCell(plain, c.text)
}

// fitColumns chooses the columns to show in the available width: all the needed ones, and any others that still fit.
// fits reports whether the needed ones fit.
func fitColumns(widths []int, needed []bool, available int) (shown []int, fits bool) {
	for i, width := range widths {
		if needed[i] {
			shown, available = append(shown, i), available-width-gutter
		}
	}
	fits = available >= 0
	for i, width := range widths {
		if !needed[i] && width+gutter <= available {
			shown, available = append(shown, i), available-width-gutter
		}
	}
	slices.Sort(shown)
	return shown, fits
}

func (t *printer) changeLines(headings []string, keyColumns int, page []shownRow) {
	var table [][]cell
	for _, row := range page {
		var key []string
		for i, c := range row.cells[:keyColumns] {
			key = append(key, headings[i]+"="+c.text)
		}
		lead := []cell{row.label(), textCell(bold, strings.Join(key, " "))}
		if row.status != reconcile.Changed {
			table = append(table, lead)
		}
		for i, c := range row.cells {
			if c.target != "" {
				table = append(table, append(lead, textCell(plain, headings[i]), c.cell()))
				lead = make([]cell, len(lead))
			}
		}
	}
	t.table(table...)
}
