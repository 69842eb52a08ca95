package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/reconcile/reconcile/reconcile"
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
		c := shownCell{text: show(v, textCellWidth), kind: v.Kind}.cell()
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
	t.stats(c)
}

func describeComparison(c reconcile.Comparison) string {
	return string(c.Mode) + " on " + strings.Join(c.Key, ", ") + ": " + countOf(c.Stats.Records, "record")
}

func (t *printer) stats(c reconcile.Comparison) {
	s := c.Stats
	var rows [][]cell
	for _, name := range c.Datasets {
		var notes []string
		if n, ranked := s.SelectedBySource[name]; ranked {
			notes = append(notes, humanize.Comma(n)+" ranked highest")
		}
		n := s.SkippedBySource[name]
		if n > 0 {
			notes = append(notes, humanize.Comma(n)+" more had no key")
		}
		rows = append(rows, []cell{
			textCell(plain, name),
			{[]span{{plain, countOf(s.RecordsBySource[name], "record")}}, true},
			textCell(dim, strings.Join(notes, ", ")),
		})
	}
	t.table(rows...)

	keys := map[string]int64{"matching": s.Matching}
	maps.Copy(keys, s.KeysByStatus)
	if s.KeysByStatus == nil {
		keys = map[string]int64{"in every dataset": s.Matching, "in some": s.Differing}
	}
	t.tally("Keys", keys)
	t.tally("Changes by field", s.ChangesByField)
	t.tally("Changes by type", s.ChangesByType)
	t.tally("Conflicts by field", s.ConflictsByField)
}

// tally prints a titled list of counts, the greatest first.
func (t *printer) tally(title string, counts map[string]int64) {
	var rows [][]cell
	greatestFirst := func(a, b string) int { return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b)) }
	for _, name := range slices.SortedFunc(maps.Keys(counts), greatestFirst) {
		rows = append(rows, []cell{
			textCell(plain, name), numberCell(plain, counts[name])})
	}
	t.shortList(span{bold, title}, rows)
}
