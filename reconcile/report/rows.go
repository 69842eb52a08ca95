package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/display"
	"github.com/reconcile/reconcile/reconcile/value"
)

// shownRow is a row as a person sees it.
type shownRow struct {
	// kind is what the row is counted as.
	kind    reconcile.Drift
	outcome reconcile.Outcome
	// cells are in the order that was asked for.
	cells []shownCell
}

type shownCell struct {
	// text is the source's value, unless only the target has the row. It is empty for a cell that differs.
	text string
	// sides has the source's and the target's value of a cell that differs.
	sides [2]display.Marked
	kind  value.Kind
}

func (c shownCell) differs() bool { return c.sides[0] != nil }

// label is the row's kind, or what a repair made of it.
func (r shownRow) label() string {
	outcome := strings.ReplaceAll(string(r.outcome), "_", " ")
	switch {
	case r.outcome == "":
		return r.kind.String()
	case r.wasWritten(), r.isRejected() && r.kind == reconcile.Missing:
		return outcome
	}
	return r.kind.String() + ", " + outcome
}

// wasWritten reports whether the row was written, or would be.
func (r shownRow) wasWritten() bool {
	return slices.Contains([]reconcile.Outcome{
		drift.Inserted, drift.Updated, drift.Deleted, drift.ToInsert, drift.ToUpdate, drift.ToDelete,
	}, r.outcome)
}

func (r shownRow) isRejected() bool {
	return r.outcome == drift.Rejected || r.outcome == drift.ToReject
}

func (p pair) showRow(row reconcile.Finding, order []int, width int) shownRow {
	const usualColumns = 16 // Rows with up to this many columns need no heap allocation for their values.
	shown := shownRow{kind: row.Kind(), outcome: row.Outcome, cells: make([]shownCell, len(order))}
	values := row.Present().Values(make([]value.Value, 0, usualColumns))
	targets := row.Target.Values(make([]value.Value, 0, usualColumns))
	oneSided := row.Source == nil || row.Target == nil
	for i, position := range order {
		v, c := values[position], &shown.cells[i]
		c.kind = v.Kind
		switch {
		case slices.Contains(row.Changed, position):
			c.sides = display.Difference(v, targets[position], width)
		case oneSided && (i < len(p.KeyColumns) || len(p.KeyColumns) == 0):
			c.text = display.Key(v, width)
		default:
			c.text = display.Value(v, width)
		}
	}
	return shown
}

// differingFirst is the positions of all the columns: those of the key, those that differ, and the others.
func (p pair) differingFirst() []int {
	order := p.keyFirst()
	rank := func(position int) int {
		if slices.ContainsFunc(p.ChangedColumns, func(c reconcile.ColumnCount) bool {
			return c.Column == p.Columns[position].Name
		}) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(order[len(p.KeyColumns):], func(a, b int) int { return rank(a) - rank(b) })
	return order
}

func (p pair) namesAt(positions []int) (names []string) {
	for _, position := range positions {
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

// eachShown passes the listed rows to visit. order has the columns to show, those of the key first. It returns a note
// on the rows left out.
func (p pair) eachShown(order []int, width int, visit func(shownRow) error) (note string, err error) {
	var listed reconcile.Amounts
	byColumn := map[string]int64{}
	for row, err := range p.rows {
		if err == nil {
			err = visit(p.showRow(row, order, width))
		}
		if err != nil {
			return "", err
		}
		if row.Status == reconcile.Equal || row.InFlight {
			continue
		}
		*listed.Of(row.Status)++
		for _, position := range row.Changed {
			byColumn[p.Columns[position].Name]++
		}
	}
	return p.unlistedNote(listed, byColumn), nil
}

// unlistedNote says which differing rows a list leaves out, if any.
func (p pair) unlistedNote(listed reconcile.Amounts, byColumn map[string]int64) string {
	if listed.Total() == 0 || listed.Total() >= p.differing() {
		return ""
	}
	left := listDrift(reconcile.Amounts{
		Missing: p.Counts.Missing - listed.Missing, Extra: p.Counts.Extra - listed.Extra,
	})
	var columns []string
	for _, c := range p.ChangedColumns {
		if c.Rows > byColumn[c.Column] {
			columns = append(columns, c.Column)
		}
	}
	if changed := p.Counts.Changed - listed.Changed; changed > 0 {
		left = strings.TrimSuffix(countOf(changed, "changed row")+" ("+shortNames(columns)+"), "+left, ", ")
	}
	return fmt.Sprintf("%s of %s listed; --limit and --which choose others\nnot listed: %s",
		humanize.Comma(listed.Total()), countOf(p.differing(), "differing row"), left)
}
