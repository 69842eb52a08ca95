package report

import (
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/internal/display"
	"github.com/reconcile/reconcile/reconcile/value"
)

// textRecords prints records as a table, a page at a time.
type textRecords struct {
	*printer
	columns []reconcile.Column
	pending [][]cell
}

func (t *textRecords) Write(record value.Cells) error {
	var row []cell
	for i, v := range record.All() {
		c := shownCell{text: display.Value(v, textCellWidth), kind: v.Kind}.cell()
		c.right = t.columns[i].Type.Kind.Numeric()
		row = append(row, c)
	}
	t.pending = append(t.pending, row)
	if len(t.pending) == pageRows {
		return t.Commit()
	}
	return nil
}

func (t *textRecords) Commit() error {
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

func (*textRecords) Close() error { return nil }

// comparison prints the summary of a compare job. listed is the number of its records that were printed before it.
func (t *printer) comparison(c reconcile.Comparison, listed int64) {
	t.headline(reconcile.StatusEqual, "", describeComparison(c))
	t.marked(scopeMark, Scope(reconcile.Summary{LeftOut: c.LeftOut})...)
	if listed > 0 && listed < c.Stats.Records {
		note := "the first " + humanize.Comma(listed) + " are listed; --limit, --format and --out give more"
		t.line(span{dim, indent + note})
	}
	t.lists(bold, figures(c))
}

func describeComparison(c reconcile.Comparison) string {
	return string(c.Mode) + " on " + strings.Join(c.Key, ", ") + ": " + countOf(c.Stats.Records, "record")
}
