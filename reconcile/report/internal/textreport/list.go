package textreport

import (
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/report/internal/view"
	"github.com/reconcile/reconcile/reconcile/wording"
)

// List prints rows of text in aligned columns, under a header. Numbers are aligned to the right, and statuses
// are coloured.
func (t *Printer) List(header []string, rows [][]string) error {
	table := [][]cell{make([]cell, len(header))}
	for i, title := range header {
		table[0][i] = textCell(dim, title)
	}
	for _, row := range rows {
		var cells []cell
		for i, text := range row {
			c := textCell(labelStyle(text), text)
			c.right = view.IsNumber(text)
			table[0][i].right = table[0][i].right || c.right
			cells = append(cells, c)
		}
		table = append(table, cells)
	}
	t.table(table...)
	return t.err
}

// labelStyle returns the colour of a status [wording.Label], and plain for any other text.
func labelStyle(text string) ansiStyle {
	if text == wording.DriftNotCounted {
		text = string(reconcile.StatusDrift)
	}
	return toneStyles[reconcile.Status(text)]
}
