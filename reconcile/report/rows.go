package report

import (
	"slices"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/value"
)

// shownRow is a row as a person sees it, in text or in HTML.
type shownRow struct {
	status reconcile.Drift
	// kind is what the row is counted as.
	kind reconcile.Drift
	// cells are in the order of [pair.Headings].
	cells []shownCell
}

type shownCell struct {
	// text is the source's value, unless only the target has the row.
	text string
	// target is set for a cell that differs.
	target string
	kind   value.Kind
}

func showRow(row reconcile.Finding, order []int, width int) shownRow {
	const usualColumns = 16 // Rows with up to this many columns need no heap allocation for their values.
	shown := shownRow{status: row.Status, kind: row.Kind(), cells: make([]shownCell, len(order))}
	values := row.Present().Values(make([]value.Value, 0, usualColumns))
	targets := row.Target.Values(make([]value.Value, 0, usualColumns))
	for i, position := range order {
		v := values[position]
		c := shownCell{kind: v.Kind}
		if slices.Contains(row.Changed, position) {
			c.text, c.target = showBoth(v, targets[position], width)
		} else {
			c.text = show(v, width)
		}
		shown.cells[i] = c
	}
	return shown
}

// Headings names the columns, those of the key first.
func (p pair) Headings() (names []string) {
	for _, position := range p.keyFirst() {
		names = append(names, p.Columns[position].Name)
	}
	return names
}

// ListsRows reports whether the pair has a row to list.
func (p pair) ListsRows() bool {
	for range p.rows {
		return true
	}
	return false
}

// eachShown passes the listed rows to visit. It returns a note on the rows left out.
func (p pair) eachShown(width int, visit func(shownRow) error) (note string, err error) {
	order := p.keyFirst()
	var differing int64
	for row, err := range p.rows {
		if err == nil {
			err = visit(showRow(row, order, width))
		}
		if err != nil {
			return "", err
		}
		if row.Status != reconcile.Equal && !row.InFlight {
			differing++
		}
	}
	return p.unlistedNote(differing), nil
}
