package report

import (
	"context"
	"io"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/reconcile/reconcile/reconcile"
)

const (
	// maxListed caps the lists of columns and of rejections in text.
	maxListed = 10
	barWidth  = 20
)

var (
	warningMark = span{yellow, "! "}
	scopeMark   = span{dim, "· "}
	writeMark   = span{cyan, "» "}
)

// report prints a single pair in full. If there are several, it prints those that need attention, and then an
// overview of all of them.
func (t *printer) report(r report) error {
	if len(r.Pairs) == 1 {
		return t.pair(r.Pairs[0], r.Scope())
	}
	for _, p := range r.Pairs {
		if p.needsAttention() || p.ListsRows() {
			if err := t.pair(p, p.Scope()); err != nil {
				return err
			}
			t.line()
		}
	}
	t.overview(r)
	return t.err
}

func (p pair) needsAttention() bool {
	return p.Tone() != reconcile.StatusEqual || len(p.AllWarnings()) > 0
}

func (t *printer) headline(status reconcile.Status, title, verdict string) {
	mark := statusMarks[status]
	if title != "" {
		title += ": "
	}
	t.line(mark, span{bold, " " + title}, span{mark.ansiStyle, verdict})
}

func (t *printer) pair(p pair, scope []string) error {
	t.headline(p.Tone(), p.Title, p.Verdict())
	if p.Compared() {
		t.table(
			[]cell{
				textCell(dim, "source"),
				textCell(plain, p.SourceAddress()),
				{[]span{{plain, countOf(p.Counts.Source, "row")}}, true},
			},
			[]cell{
				textCell(dim, "target"),
				textCell(plain, p.Target),
				{[]span{{plain, countOf(p.Counts.Target, "row")}}, true},
			},
		)
		t.line(span{dim, indent + p.Method()})
	}
	t.marked(scopeMark, scope...)
	if p.Comparison != nil {
		t.stats(*p.Comparison)
	}
	if p.differing()+p.Counts.InFlight > 0 {
		t.counts(p)
	}
	t.changedColumns(p.ChangedColumns)
	if err := t.rows(p); err != nil {
		return err
	}
	t.typeNotes(p.Schema.Types)
	t.paragraph(warningMark, p.AllWarnings()...)
	t.paragraph(writeMark, p.Written()...)
	t.rejections(p)
	if p.Error != "" {
		t.marked(span{red, "error: "}, p.Error)
	}
	return t.err
}

func numberCell(in ansiStyle, n int64) cell {
	if n == 0 && in != plain {
		in = dim
	}
	return cell{spans: []span{{in, humanize.Comma(n)}}, right: true}
}

func (t *printer) counts(p pair) {
	c := p.Counts
	var rows [][]cell
	for _, count := range []struct {
		kind reconcile.Drift
		rows int64
		hint string
	}{
		{reconcile.Equal, c.Equal, ""}, {reconcile.Changed, c.Changed, "shown as source → target"},
		{reconcile.Missing, c.Missing, "only in the source"}, {reconcile.Extra, c.Extra, "only in the target"},
		{reconcile.InFlight, c.InFlight, "kept changing on both sides"},
	} {
		if count.kind == reconcile.InFlight && count.rows == 0 {
			continue
		}
		n := numberCell(rowStyles[count.kind], count.rows)
		rows = append(rows, []cell{n, textCell(n.spans[0].ansiStyle, p.Word(count.kind)), textCell(dim, count.hint)})
	}
	t.line()
	t.table(rows...)
}

func (t *printer) changedColumns(columns []reconcile.ColumnCount) {
	var rows [][]cell
	for _, c := range columns {
		bar := strings.Repeat("■", int(max(1, barWidth*c.Rows/max(barWidth, columns[0].Rows))))
		rows = append(rows, []cell{textCell(plain, c.Column), numberCell(plain, c.Rows), textCell(yellow, bar)})
	}
	t.shortList(span{bold, "Columns that differ"}, rows)
}

func (t *printer) typeNotes(types []reconcile.TypeDiff) {
	var rows [][]cell
	for _, d := range types {
		rows = append(rows, []cell{textCell(dim, d.Column), textCell(dim, d.Source+" → "+d.Target)})
	}
	t.shortList(span{dim, "Types that differ, which is not drift"}, rows)
}

func (t *printer) rejections(p pair) {
	var rows [][]cell
	for _, rejection := range p.RejectionLines() {
		rows = append(rows, []cell{textCell(plain, rejection)})
	}
	t.shortList(span{red, "Rejected rows"}, rows)
}

// shortList prints the first rows of a table, if it has any, under a title.
func (t *printer) shortList(title span, rows [][]cell) {
	if len(rows) == 0 {
		return
	}
	t.line()
	t.line(span{plain, indent}, title)
	t.table(rows[:min(len(rows), maxListed)]...)
	if len(rows) > maxListed {
		t.line(span{dim, indent + "and more, which --format json lists"})
	}
}

func (t *printer) overview(r report) {
	header := []cell{{}}
	for _, title := range []string{"source", "target", "changed", "missing", "extra"} {
		header = append(header, cell{spans: []span{{dim, title}}, right: true})
	}
	rows := [][]cell{header}
	for _, p := range r.Pairs {
		mark, c := statusMarks[p.Tone()], p.Counts
		numbers := make([]cell, len(header)-1)
		if p.Compared() {
			numbers = []cell{
				numberCell(plain, c.Source),
				numberCell(plain, c.Target),
				numberCell(yellow, c.Changed),
				numberCell(red, c.Missing),
				numberCell(cyan, c.Extra),
			}
		}
		row := append([]cell{{spans: []span{mark, {plain, " " + p.Title}}}}, numbers...)
		rows = append(rows, append(row, textCell(mark.ansiStyle, p.Verdict())))
	}
	t.table(rows...)
	t.line()
	t.headline(r.Tone(), "", r.Tally())
	t.marked(scopeMark, r.Scope()...)
}

// WriteBrief prints what a report that went to a file, or that holds only rows,
// does not show at a glance: verdicts, cautions, writes and what was left out. It omits the errors.
func (s Style) WriteBrief(ctx context.Context, w io.Writer, sections ...Section) error {
	t := s.printer(w)
	r := newReport(ctx, Text, sections)
	for _, p := range r.Pairs {
		if p.Status == reconcile.StatusError && !p.wrote() || !p.needsAttention() && len(r.Pairs) > 1 {
			continue
		}
		t.headline(p.Tone(), p.Title, p.Verdict())
		t.marked(warningMark, p.AllWarnings()...)
		t.marked(writeMark, p.Written()...)
		t.rejections(p)
	}
	if len(r.Pairs) > 1 {
		t.headline(r.Tone(), "", r.Tally())
	}
	if r.count(reconcile.StatusError) < len(r.Pairs) {
		t.marked(scopeMark, r.Scope()...)
	}
	return t.err
}
