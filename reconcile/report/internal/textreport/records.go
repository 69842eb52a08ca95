package textreport

import (
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/internal/display"
	"github.com/reconcile/reconcile/reconcile/report/internal/view"
	"github.com/reconcile/reconcile/reconcile/value"
	"github.com/reconcile/reconcile/reconcile/wording"
)

// records prints records as a table, a page at a time.
type records struct {
	*Printer
	columns []reconcile.Column
	pending [][]cell
}

// Records returns a writer for the records of a compare job.
func (t *Printer) Records(columns []reconcile.Column) reconcile.RowWriter {
	return &records{Printer: t, columns: columns}
}

func (t *records) Write(record value.Cells) error {
	var row []cell
	for i, v := range record.All() {
		c := valueCell(view.Cell{Text: display.Value(v, view.CellWidth), Kind: v.Kind})
		c.right = t.columns[i].Type.Kind.Numeric()
		row = append(row, c)
	}
	t.pending = append(t.pending, row)
	if len(t.pending) == pageRows {
		return t.Commit()
	}
	return nil
}

func (t *records) Commit() error {
	if len(t.pending) == 0 {
		return nil
	}
	var header []cell
	for _, column := range t.columns {
		header = append(header, cell{[]span{{bold, column.Name}}, column.Type.Kind.Numeric()})
	}
	t.table(slices.Insert(t.pending, 0, header)...)
	t.line()
	t.pending = t.pending[:0]
	return t.err
}

func (*records) Close() error { return nil }

// Comparison prints the summary of a compare job, and the lines on what it wrote. listed is the number of its records
// that were printed before it.
func (t *Printer) Comparison(c reconcile.Comparison, listed int64, written []string) error {
	t.headline(reconcile.StatusEqual, "", wording.Comparison(c))
	t.marked(scopeMark, wording.Scope(reconcile.Summary{LeftOut: c.LeftOut})...)
	if listed > 0 && listed < c.Stats.Records {
		note := "the first " + humanize.Comma(listed) + " are listed; --limit, --format and --out give more"
		t.line(span{dim, indent + note})
	}
	t.lists(bold, view.ComparisonLists(c))
	t.paragraph(writeMark, written...)
	return t.err
}
