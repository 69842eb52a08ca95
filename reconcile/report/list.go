package report

import (
	"io"

	"github.com/reconcile/reconcile/reconcile"
)

// WriteList prints rows of text in aligned columns, under a header. Numbers are aligned to the right, and statuses
// are coloured.
func (s Style) WriteList(w io.Writer, header []string, rows [][]string) error {
	table := [][]cell{make([]cell, len(header))}
	for i, title := range header {
		table[0][i] = textCell(dim, title)
	}
	for _, row := range rows {
		var cells []cell
		for i, text := range row {
			c := textCell(labelStyle(text), text)
			c.right = isNumber(text)
			table[0][i].right = table[0][i].right || c.right
			cells = append(cells, c)
		}
		table = append(table, cells)
	}
	t := s.printer(w)
	t.table(table...)
	return t.err
}

// labelStyle returns the colour of a status [Label], and plain for any other text.
func labelStyle(text string) ansiStyle {
	if text == driftNotCounted {
		text = string(reconcile.StatusDrift)
	}
	return statusMarks[reconcile.Status(text)].ansiStyle
}
