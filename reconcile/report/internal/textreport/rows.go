package textreport

import (
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile/internal/display"
	"github.com/reconcile/reconcile/reconcile/report/internal/view"
	"github.com/reconcile/reconcile/reconcile/value"
	"github.com/reconcile/reconcile/reconcile/wording"
)

// pageRows is the number of rows that are held to be aligned with each other.
const pageRows = 200

func (t *Printer) rows(p view.Pair) error {
	var page []view.Row
	note, err := p.EachShown(p.KeyFirst(), view.CellWidth, func(row view.Row) error {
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
func (t *Printer) page(p view.Pair, page []view.Row) {
	headings := p.NamesAt(p.KeyFirst())
	header, needed := []cell{{}}, []bool{true}
	for i, name := range headings {
		header, needed = append(header, textCell(bold, name)), append(needed, i < max(1, len(p.KeyColumns)))
	}
	table := [][]cell{header}
	for _, row := range page {
		line := append(make([]cell, 0, len(header)), labelCell(row))
		for i, c := range row.Cells {
			needed[i+1] = needed[i+1] || c.Differs()
			header[i+1].right = header[i+1].right || c.Kind.Numeric()
			line = append(line, valueCell(c))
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
		t.line(span{dim, indent + "no room for " + wording.Count(int64(hidden), "more column")})
	}
}

func labelCell(r view.Row) cell {
	switch {
	case r.WasWritten():
		return textCell(green, r.Label())
	case r.IsRejected():
		return textCell(red, r.Label())
	}
	return textCell(rowStyles[r.Kind], r.Label())
}

func valueCell(c view.Cell) cell {
	switch {
	case c.Differs():
		source, target := display.IsolateValue(c.Sides[0].String()), display.IsolateValue(c.Sides[1].String())
		return cell{spans: []span{{red, source}, {yellow, " → "}, {cyan, target}}}
	case c.Kind == value.Null:
		return textCell(dim, c.Text)
	}
	return textCell(plain, display.IsolateValue(c.Text))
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

func (t *Printer) changeLines(headings []string, keyColumns int, page []view.Row) {
	var table [][]cell
	for _, row := range page {
		var key []string
		for i, c := range row.Cells[:keyColumns] {
			key = append(key, headings[i]+"="+c.Text)
		}
		lead := []cell{labelCell(row), textCell(bold, strings.Join(key, " "))}
		if !slices.ContainsFunc(row.Cells, view.Cell.Differs) {
			table = append(table, lead)
		}
		for i, c := range row.Cells {
			if c.Differs() {
				table = append(table, append(lead, textCell(plain, headings[i]), valueCell(c)))
				lead = make([]cell, len(lead))
			}
		}
	}
	t.table(table...)
}
