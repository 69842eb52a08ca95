package view

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/display"
	"github.com/reconcile/reconcile/reconcile/value"
	"github.com/reconcile/reconcile/reconcile/wording"
)

const (
	// CellWidth is the number of terminal cells to which a value in a line of text is shortened.
	CellWidth = 40
	// MaxTableColumns is the number of columns that fit across a sheet of paper.
	MaxTableColumns = 7
)

// Row is a row as a person sees it.
type Row struct {
	// Kind is what the row is counted as.
	Kind reconcile.Drift
	// word is [Pair.Word] for Kind.
	word    string
	Outcome reconcile.Outcome
	// Cells are in the order that was asked for.
	Cells []Cell
}

// Cell is one value of a [Row].
type Cell struct {
	// Text is the source's value, unless only the target has the row. It is empty for a cell that differs.
	Text string
	// Sides has the source's and the target's value of a cell that differs.
	Sides [2]display.Marked
	Kind  value.Kind
}

// Differs reports whether the two sides have different values.
func (c Cell) Differs() bool { return c.Sides[0] != nil }

// Label is the row's kind, or what a repair made of it.
func (r Row) Label() string {
	outcome := strings.ReplaceAll(string(r.Outcome), "_", " ")
	switch {
	case r.Outcome == "":
		return r.word
	case r.WasWritten(), r.IsRejected() && r.Kind == reconcile.Missing:
		return outcome
	}
	return r.Kind.String() + ", " + outcome
}

// WasWritten reports whether the row was written, or would be.
func (r Row) WasWritten() bool {
	return slices.Contains([]reconcile.Outcome{
		drift.Inserted, drift.Updated, drift.Deleted, drift.ToInsert, drift.ToUpdate, drift.ToDelete,
	}, r.Outcome)
}

// IsRejected reports whether the target refused the row, or would.
func (r Row) IsRejected() bool {
	return r.Outcome == drift.Rejected || r.Outcome == drift.ToReject
}

func (p Pair) showRow(row reconcile.Finding, order []int, width int) Row {
	const usualColumns = 16 // Rows with up to this many columns need no heap allocation for their values.
	shown := Row{Kind: row.Kind(), word: p.Word(row.Kind()), Outcome: row.Outcome, Cells: make([]Cell, len(order))}
	values := row.Present().Values(make([]value.Value, 0, usualColumns))
	targets := row.Target.Values(make([]value.Value, 0, usualColumns))
	oneSided := row.Source == nil || row.Target == nil
	for i, position := range order {
		v, c := values[position], &shown.Cells[i]
		c.Kind = v.Kind
		switch {
		case slices.Contains(row.Changed, position):
			c.Sides = display.Difference(v, targets[position], width)
		case oneSided && (i < len(p.KeyColumns) || len(p.KeyColumns) == 0):
			c.Text = display.Key(v, width)
		default:
			c.Text = display.Value(v, width)
		}
	}
	return shown
}

// DifferingFirst is the positions of all the columns: those of the key, those that differ, and the others.
func (p Pair) DifferingFirst() []int {
	order := p.KeyFirst()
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

// NamesAt returns the names of some columns.
func (p Pair) NamesAt(positions []int) (names []string) {
	for _, position := range positions {
		names = append(names, p.Columns[position].Name)
	}
	return names
}

// ListsRows reports whether the pair has a row to list.
func (p Pair) ListsRows() bool {
	for range p.Listed {
		return true
	}
	return false
}

// EachShown passes the listed rows to visit. order has the columns to show, those of the key first. It returns a note
// on the rows left out.
func (p Pair) EachShown(order []int, width int, visit func(Row) error) (note string, err error) {
	var listed reconcile.Amounts
	byColumn := map[string]int64{}
	for row, err := range p.Listed {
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
func (p Pair) unlistedNote(listed reconcile.Amounts, byColumn map[string]int64) string {
	if listed.Total() == 0 || listed.Total() >= p.Counts.Differing().Total() {
		return ""
	}
	left := wording.Amounts(reconcile.Amounts{
		Missing: p.Counts.Missing - listed.Missing, Extra: p.Counts.Extra - listed.Extra,
	})
	var columns []string
	for _, c := range p.ChangedColumns {
		if c.Rows > byColumn[c.Column] {
			columns = append(columns, c.Column)
		}
	}
	if changed := p.Counts.Changed - listed.Changed; changed > 0 {
		left = fmt.Sprintf("%s (%s), %s", wording.Count(changed, "changed row"), wording.ShortNames(columns), left)
		left = strings.TrimSuffix(left, ", ")
	}
	return fmt.Sprintf("%s of %s listed; --limit and --which choose others\nnot listed: %s",
		humanize.Comma(listed.Total()), wording.Count(p.Counts.Differing().Total(), "differing row"), left)
}

// firstRows yields up to limit of some rows, or all if limit is 0. It checks for cancellation every 1,024 rows.
func (p Pair) firstRows(
	ctx context.Context, rows iter.Seq2[reconcile.Finding, error], limit int,
) iter.Seq2[reconcile.Finding, error] {
	return func(yield func(reconcile.Finding, error) bool) {
		listed := 0
		for row, err := range rows {
			listed++
			if err == nil && listed%1024 == 0 {
				err = context.Cause(ctx)
			}
			if err != nil {
				err = fmt.Errorf("listing the rows of %s: %w", p.Name, err)
			}
			if !yield(row, err) || listed == limit {
				return
			}
		}
	}
}

// IdentifyingColumns is the columns that identify a row: all of them where there is no key.
func (p Pair) IdentifyingColumns() []int {
	if len(p.KeyColumns) > 0 {
		return p.KeyColumns
	}
	return p.KeyFirst()
}

// KeyFirst is the positions of all the columns, those of the key first.
func (p Pair) KeyFirst() []int {
	order := slices.Clone(p.KeyColumns)
	for i := range p.Columns {
		if !slices.Contains(p.KeyColumns, i) {
			order = append(order, i)
		}
	}
	return order
}
