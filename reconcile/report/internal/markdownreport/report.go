package markdownreport

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/reconcile/reconcile/reconcile/internal/display"
	"github.com/reconcile/reconcile/reconcile/report/internal/view"
	"github.com/reconcile/reconcile/reconcile/wording"
)

const (
	cellWidth = 80
	// room is the number of bytes past which a report on many pairs goes into no further detail, so that it
	// stays near the 65,536 characters of a comment on GitHub.
	room = 40_000
)

// writer writes GitHub Flavored Markdown. Names and values that a renderer could take for anything but text are put
// in code spans, which unlike escapes also keep them from becoming links and mentions.
type writer struct {
	out  io.Writer
	size int
	// err is the first failure to write.
	err error
}

// Write prints a report.
func Write(out io.Writer, r view.Report) error {
	m := &writer{out: out}
	if len(r.Pairs) == 1 {
		if err := m.pair("##", r.Pairs[0], r.Scope()); err != nil {
			return err
		}
	} else if err := m.pairs(r); err != nil {
		return err
	}
	if terms := append(r.Terms(), r.LeftOut()...); len(terms) > 0 {
		m.block("### Terms")
		m.terms(terms)
	}
	return m.err
}

func (m *writer) pairs(r view.Report) error {
	m.block("## " + view.Mark(r.Tone()) + " " + r.Tally())
	m.overview(r)
	m.bullets(append(r.SharedPatterns(), r.Scope()...))
	detailed := r.Detailed()
	for i, p := range detailed {
		if m.size > room && !p.Section.Unlimited {
			m.block(fmt.Sprintf("There is no room for the details of %s, which `--limit` or another format gives.",
				wording.Count(int64(len(detailed)-i), "more pair")))
			break
		}
		if err := m.pair("###", p, p.Scope()); err != nil {
			return err
		}
		m.terms(p.Details())
	}
	if agreeing := r.Agreeing(); len(agreeing) > 0 {
		m.block("<details><summary>" + r.AgreeingTitle() + "</summary>")
		m.agreeing(agreeing)
		m.block("</details>")
	}
	return nil
}

// agreeing gives each pair a line if there is room, and else names them.
func (m *writer) agreeing(pairs []view.Pair) {
	const lineBytes = 100
	if m.size+lineBytes*len(pairs) <= room || pairs[0].Section.Unlimited {
		m.list(view.AgreeingList(pairs))
		return
	}
	var names []string
	for _, p := range pairs {
		names = append(names, p.Title)
	}
	m.block(prose(strings.Join(names, ", ")))
}

func (m *writer) overview(r view.Report) {
	figures := r.Overview()
	overview, total := view.List{Header: []string{"pair", "verdict"}}, []string{"total", ""}
	for _, f := range figures {
		overview.Header, total = append(overview.Header, f.Title), append(total, humanize.Comma(f.Total))
	}
	for _, p := range r.Detailed() {
		row := []string{p.Title, view.Mark(p.Tone()) + " " + p.Verdict()}
		for _, f := range figures {
			row = append(row, "")
			if f.Covers(p) {
				row[len(row)-1] = humanize.Comma(f.Of(p))
			}
		}
		overview.Rows = append(overview.Rows, row)
	}
	overview.Rows = append(overview.Rows, total)
	m.list(overview)
}

func (m *writer) pair(heading string, p view.Pair, scope []string) error {
	m.block(heading + " " + view.Mark(p.Tone()) + " " + prose(p.Title) + ": " + prose(p.Verdict()))
	if p.Compared() {
		c := p.Counts
		counts := view.List{Rows: [][]string{nil}}
		add := func(title string, rows int64) {
			counts.Header, counts.Rows[0] = append(counts.Header, title), append(counts.Rows[0], humanize.Comma(rows))
		}
		add("source", c.Source)
		add("target", c.Target)
		add(p.EqualWord(), c.Equal)
		if p.ShowsChanged() {
			add("changed", c.Changed)
		}
		add("missing", c.Missing)
		add("extra", c.Extra)
		m.list(counts)
		scope = append([]string{p.Method()}, scope...)
	}
	var failure []string
	if p.Error != "" {
		failure = []string{"error: " + p.Error}
	}
	m.bullets(slices.Concat(failure, p.PatternLines(), p.AllWarnings(), p.Written(), scope))
	columns := view.List{Title: "Columns that differ", Header: []string{"column", "rows"}}
	for _, c := range p.ChangedColumns {
		columns.Rows = append(columns.Rows, []string{c.Column, humanize.Comma(c.Rows)})
	}
	for _, l := range slices.Concat(p.Rejected(), p.Figures(), view.WithRows(columns), p.SchemaNotes()) {
		m.list(l)
	}
	return m.rows(p)
}

// rows prints the key, the columns that differ, and as many others as fit a page.
func (m *writer) rows(p view.Pair) error {
	if !p.ListsRows() {
		return nil
	}
	order := p.DifferingFirst()
	if len(p.KeyColumns) > 0 {
		order = order[:min(len(order), max(view.MaxTableColumns, len(p.KeyColumns)+len(p.ChangedColumns)))]
	}
	m.header(append([]string{""}, p.NamesAt(order)...), nil)
	note, err := p.EachShown(order, cellWidth, func(row view.Row) error {
		cells := []string{row.Label()}
		for _, c := range row.Cells {
			if c.Differs() {
				source, target := code(c.Sides[0].String()), code(c.Sides[1].String())
				cells = append(cells, display.IsolateValue(source)+" → "+display.IsolateValue(target))
			} else {
				cells = append(cells, code(c.Text))
			}
		}
		m.tableRow(cells)
		return m.err
	})
	m.print("\n")
	if hidden := len(p.Columns) - len(order); hidden > 0 {
		note += "\nno room for " + wording.Count(int64(hidden), "more column")
	}
	m.bullets(strings.FieldsFunc(note, func(r rune) bool { return r == '\n' }))
	return err
}

func (m *writer) terms(terms []view.Term) {
	var lines []string
	for _, t := range terms {
		text := prose(t.Text)
		if t.Label == "filter" {
			text = code(display.OneLine(t.Text))
		}
		lines = append(lines, "- **"+t.Label+"** "+text)
	}
	m.block(strings.Join(lines, "\n"))
}

func (m *writer) list(l view.List) {
	if l.Title != "" {
		m.block("**" + l.Title + "**")
	}
	if len(l.Rows[0]) == 1 {
		m.bullets(slices.Concat(l.Rows...))
		return
	}
	header := l.Header
	if header == nil {
		header = make([]string, len(l.Rows[0]))
	}
	m.header(header, l.Rows[len(l.Rows)-1])
	for _, row := range l.Rows {
		cells := make([]string, len(row))
		for i, text := range row {
			cells[i] = prose(text)
		}
		m.tableRow(cells)
	}
	m.print("\n")
}

// header starts a table. It aligns a column to the right if that has a number in the example.
func (m *writer) header(titles, example []string) {
	cells, rules := make([]string, len(titles)), make([]string, len(titles))
	for i, title := range titles {
		cells[i], rules[i] = prose(title), "---"
		if i < len(example) && view.IsNumber(example[i]) {
			rules[i] = "--:"
		}
	}
	m.tableRow(cells)
	m.print("|" + strings.Join(rules, "|") + "|\n")
}

func (m *writer) tableRow(cells []string) {
	for _, text := range cells {
		m.print("| " + strings.ReplaceAll(text, "|", `\|`) + " ")
	}
	m.print("|\n")
}

func (m *writer) bullets(texts []string) {
	var lines []string
	for _, text := range texts {
		lines = append(lines, "- "+prose(text))
	}
	m.block(strings.Join(lines, "\n"))
}

func (m *writer) block(text string) {
	if text != "" {
		m.print(text + "\n\n")
	}
}

func (m *writer) print(text string) {
	m.size += len(text)
	if m.err == nil {
		_, m.err = io.WriteString(m.out, text)
	}
}
