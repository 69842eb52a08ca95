package report

import (
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile/value"
)

const (
	textCellWidth = 40
	// pageRows is the number of rows that are held to be aligned with each other.
	pageRows = 200
)

func (t *printer) rows(p pair) error {
	var page []shownRow
	note, err := p.eachShown(p.keyFirst(), textCellWidth, func(row shownRow) error {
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
	for line := range strings.Lines(note) {
		t.line(span{dim, indent + strings.TrimSpace(line)})
	}
	return err
}

// page prints rows as a table that has the key columns, the columns that differ, and as many others as fit the
// width. If even the key and the differing columns do not fit, it prints a line for each changed value instead.
func (t *printer) page(p pair, page []shownRow) {
	headings := p.namesAt(p.keyFirst())
	header, needed := []cell{{}}, []bool{true}
	for i, name := range headings {
		header, needed = append(header, textCell(bold, name)), append(needed, i < max(1, len(p.KeyColumns)))
	}
	table := [][]cell{header}
	for _, row := range page {
		line := append(make([]cell, 0, len(header)), row.labelCell())
		for i, c := range row.cells {
			needed[i+1] = needed[i+1] || c.differs()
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

func (r shownRow) labelCell() cell {
	switch {
	case r.wasWritten():
		return textCell(green, r.label())
	case r.isRejected():
		return textCell(red, r.label())
	}
	return textCell(rowStyles[r.kind], r.label())
}

func (c shownCell) cell() cell {
	switch {
	case c.differs():
		source, target := isolated(c.sides[0].String()), isolated(c.sides[1].String())
		return cell{spans: []span{{red, source}, {yellow, " → "}, {cyan, target}}}
	case c.kind == value.Null:
		return textCell(dim, c.text)
	}
	return textCell(plain, isolated(c.text))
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
		lead := []cell{row.labelCell(), textCell(bold, strings.Join(key, " "))}
		if !slices.ContainsFunc(row.cells, shownCell.differs) {
			table = append(table, lead)
		}
		for i, c := range row.cells {
			if c.differs() {
				table = append(table, append(lead, textCell(plain, headings[i]), c.cell()))
				lead = make([]cell, len(lead))
			}
		}
	}
	t.table(table...)
}
