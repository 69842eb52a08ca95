package textreport

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/report/internal/view"
	"github.com/reconcile/reconcile/reconcile/wording"
)

const barWidth = 20

var (
	warningMark = span{yellow, "! "}
	scopeMark   = span{dim, "· "}
	writeMark   = span{cyan, "» "}
	patternMark = span{yellow, "∗ "}
)

// Report prints a single pair in full. If there are several, it opens with their totals and those that need
// attention, prints those in full, and gives each of the others a line.
func (t *Printer) Report(r view.Report) error {
	if len(r.Pairs) == 1 {
		err := t.pair(r.Pairs[0], r.Scope())
		t.terms(append(r.Terms(), r.LeftOut()...))
		return cmp.Or(err, t.err)
	}
	detailed := r.Detailed()
	t.headline(r.Tone(), "", r.Tally())
	t.marked(scopeMark, r.Scope()...)
	t.overview(r.Overview(), detailed)
	t.paragraph(patternMark, t.wrapped(r.SharedPatterns())...)
	for _, p := range detailed {
		t.line()
		scope := p.Scope()
		if len(p.Terms.Columns) > 0 && p.Compared() {
			scope = append(scope, "compared "+p.ComparedColumns())
		}
		if err := t.pair(p, scope); err != nil {
			return err
		}
	}
	if agreeing := r.Agreeing(); len(agreeing) > 0 {
		t.line()
		t.line(span{bold, indent + r.AgreeingTitle()})
		t.table(listCells(view.AgreeingList(agreeing))...)
	}
	t.terms(append(r.Terms(), r.LeftOut()...))
	if len(detailed) > 0 { // A terminal is left showing the end.
		t.line()
		t.headline(r.Tone(), "", r.Tally())
	}
	return t.err
}

func (t *Printer) headline(status reconcile.Status, title, verdict string) {
	mark := statusMark(status)
	if title != "" {
		title += ": "
	}
	t.line(mark, span{bold, " " + title}, span{mark.ansiStyle, verdict})
}

func (t *Printer) pair(p view.Pair, scope []string) error {
	t.headline(p.Tone(), p.Title, p.Verdict())
	if p.Compared() {
		t.table(
			[]cell{
				textCell(dim, "source"),
				textCell(plain, p.SourceAddress()),
				{[]span{{plain, wording.Count(p.Counts.Source, "row")}}, true},
			},
			[]cell{
				textCell(dim, "target"),
				textCell(plain, p.Target),
				{[]span{{plain, wording.Count(p.Counts.Target, "row")}}, true},
			},
		)
		t.line(span{dim, indent + p.Method()})
	}
	t.marked(scopeMark, scope...)
	t.lists(bold, p.Figures())
	if p.Counts.Differing().Total()+p.Counts.InFlight > 0 {
		t.counts(p)
	}
	t.changedColumns(p.ChangedColumns)
	t.paragraph(patternMark, t.wrapped(p.PatternLines())...)
	if err := t.rows(p); err != nil {
		return err
	}
	t.lists(dim, p.SchemaNotes())
	t.paragraph(warningMark, p.AllWarnings()...)
	t.paragraph(writeMark, p.Written()...)
	t.lists(red, p.Rejected())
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

func (t *Printer) counts(p view.Pair) {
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
		if count.kind == reconcile.InFlight && count.rows == 0 || count.kind == reconcile.Changed && !p.ShowsChanged() {
			continue
		}
		n := numberCell(rowStyles[count.kind], count.rows)
		rows = append(rows, []cell{n, textCell(n.spans[0].ansiStyle, p.Word(count.kind)), textCell(dim, count.hint)})
	}
	t.line()
	t.table(rows...)
}

func (t *Printer) changedColumns(columns []reconcile.ColumnCount) {
	var rows [][]cell
	for _, c := range columns {
		bar := strings.Repeat("■", int(max(1, barWidth*c.Rows/max(barWidth, columns[0].Rows))))
		rows = append(rows, []cell{textCell(plain, c.Column), numberCell(plain, c.Rows), textCell(yellow, bar)})
	}
	t.shortList(span{bold, "Columns that differ"}, rows)
}

func (t *Printer) lists(titles ansiStyle, lists []view.List) {
	for _, l := range lists {
		switch {
		case l.Title == "":
			t.table(listCells(l)...)
		case len(l.Rows[0]) == 1:
			t.line()
			t.line(span{plain, indent}, span{titles, l.Title})
			shown := l.Rows
			if !l.Whole {
				shown = shown[:min(len(shown), wording.MaxListed)]
			}
			t.marked(span{}, slices.Concat(shown...)...)
			t.more(len(l.Rows) - len(shown))
		default:
			t.shortList(span{titles, l.Title}, listCells(l))
		}
	}
}

func listCells(l view.List) (rows [][]cell) {
	for _, row := range l.Rows {
		cells := make([]cell, len(row))
		for i, text := range row {
			number, _, _ := strings.Cut(text, " record")
			cells[i] = cell{spans: []span{{plain, text}}, right: i > 0 && view.IsNumber(number)}
		}
		rows = append(rows, cells)
	}
	if l.Header == nil {
		return rows
	}
	header := make([]cell, len(l.Header))
	for i, title := range l.Header {
		header[i] = cell{spans: []span{{dim, title}}, right: rows[0][i].right}
	}
	return slices.Insert(rows, 0, header)
}

// shortList prints the first rows of a table, if it has any, under a title.
func (t *Printer) shortList(title span, rows [][]cell) {
	if len(rows) == 0 {
		return
	}
	t.line()
	t.line(span{plain, indent}, title)
	t.table(rows[:min(len(rows), wording.MaxListed)]...)
	t.more(len(rows) - wording.MaxListed)
}

func (t *Printer) more(rows int) {
	if rows > 0 {
		t.line(span{dim, indent + "and " + humanize.Comma(int64(rows)) + " more, which --format html lists"})
	}
}

// overview prints a line for each of some pairs, and one with the totals of all.
func (t *Printer) overview(figures []view.Figure, pairs []view.Pair) {
	header, total := []cell{{}}, []cell{textCell(bold, "  total")}
	for _, f := range figures {
		header = append(header, cell{spans: []span{{dim, f.Title}}, right: true})
		total = append(total, numberCell(bold, f.Total))
	}
	rows := [][]cell{header}
	for _, p := range pairs {
		mark := statusMark(p.Tone())
		row := []cell{{spans: []span{mark, {plain, " " + p.Title}}}}
		for _, f := range figures {
			row = append(row, cell{})
			if f.Covers(p) {
				row[len(row)-1] = numberCell(rowStyles[f.Kind], f.Of(p))
			}
		}
		rows = append(rows, append(row, textCell(mark.ansiStyle, p.Verdict())))
	}
	t.line()
	t.table(append(rows, total)...)
}

func (t *Printer) terms(terms []view.Term) {
	if len(terms) > 0 {
		t.line()
	}
	width := 0
	for _, term := range terms {
		width = max(width, len(term.Label))
	}
	for _, term := range terms {
		t.marked(span{dim, term.Label + strings.Repeat(" ", width+gutter-len(term.Label))}, term.Text)
	}
}

// Brief prints the verdicts, cautions, writes and what was left out, and if asked the terms. It omits the errors.
func (t *Printer) Brief(r view.Report, withTerms bool) error {
	for _, p := range r.Pairs {
		if p.Status == reconcile.StatusError && !p.Wrote() || !p.NeedsAttention() && len(r.Pairs) > 1 {
			continue
		}
		t.headline(p.Tone(), p.Title, p.Verdict())
		t.marked(patternMark, t.wrapped(p.PatternLines())...)
		t.marked(warningMark, p.AllWarnings()...)
		t.lists(dim, p.StructureLists())
		t.marked(writeMark, p.Written()...)
		t.lists(red, p.Rejected())
	}
	if len(r.Pairs) > 1 {
		t.headline(r.Tone(), "", r.Tally())
	}
	if r.Count(reconcile.StatusError) < len(r.Pairs) {
		t.marked(scopeMark, r.Scope()...)
		if withTerms {
			t.terms(r.Terms())
		}
	}
	return t.err
}
