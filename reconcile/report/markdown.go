package report

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/reconcile/reconcile/reconcile/internal/display"
)

const (
	markdownCellWidth = 80
	// markdownRoom is the number of bytes past which a report on many pairs goes into no further detail, so that it
	// stays near the 65,536 characters of a comment on GitHub.
	markdownRoom = 40_000
)

// markdown writes GitHub Flavored Markdown. Names and values that a renderer could take for anything but text are put
// in code spans, which unlike escapes also keep them from becoming links and mentions.
type markdown struct {
	out  io.Writer
	size int
	// err is the first failure to write.
	err error
}

func writeMarkdown(out io.Writer, r report) error {
	m := &markdown{out: out}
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

func (m *markdown) pairs(r report) error {
	m.block("## " + statusMarks[r.Tone()].text + " " + r.Tally())
	m.overview(r)
	m.bullets(append(r.SharedPatterns(), r.Scope()...))
	detailed := r.Detailed()
	for i, p := range detailed {
		if m.size > markdownRoom && !p.section.Unlimited {
			m.block(fmt.Sprintf("There is no room for the details of %s, which `--limit` or another format gives.",
				countOf(int64(len(detailed)-i), "more pair")))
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
func (m *markdown) agreeing(pairs []pair) {
	const lineBytes = 100
	if m.size+lineBytes*len(pairs) <= markdownRoom || pairs[0].section.Unlimited {
		m.list(agreeingList(pairs))
		return
	}
	var names []string
	for _, p := range pairs {
		names = append(names, p.Title)
	}
	m.block(prose(strings.Join(names, ", ")))
}

func (m *markdown) overview(r report) {
	figures := r.Overview()
	overview, total := list{Header: []string{"pair", "verdict"}}, []string{"total", ""}
	for _, f := range figures {
		overview.Header, total = append(overview.Header, f.Title), append(total, humanize.Comma(f.Total))
	}
	for _, p := range r.Detailed() {
		row := []string{p.Title, statusMarks[p.Tone()].text + " " + p.Verdict()}
		for _, f := range figures {
			row = append(row, "")
			if p.Compared() {
				row[len(row)-1] = humanize.Comma(f.Of(p))
			}
		}
		overview.Rows = append(overview.Rows, row)
	}
	overview.Rows = append(overview.Rows, total)
	m.list(overview)
}

func (m *markdown) pair(heading string, p pair, scope []string) error {
	m.block(heading + " " + statusMarks[p.Tone()].text + " " + prose(p.Title) + ": " + prose(p.Verdict()))
	if p.Compared() {
		c := p.Counts
		counts := list{
			Header: []string{"source", "target", p.EqualWord(), "changed", "missing", "extra"}, Rows: [][]string{nil},
		}
		for _, n := range []int64{c.Source, c.Target, c.Equal, c.Changed, c.Missing, c.Extra} {
			counts.Rows[0] = append(counts.Rows[0], humanize.Comma(n))
		}
		m.list(counts)
		scope = append([]string{p.Method()}, scope...)
	}
	m.bullets(slices.Concat(appendIf(nil, p.Error != "", "error: "+p.Error), p.PatternLines(), p.AllWarnings(),
		p.Written(), scope))
	columns := list{Title: "Columns that differ", Header: []string{"column", "rows"}}
	for _, c := range p.ChangedColumns {
		columns.Rows = append(columns.Rows, []string{c.Column, humanize.Comma(c.Rows)})
	}
	for _, l := range slices.Concat(p.Rejected(), p.Figures(), withRows(columns), p.SchemaNotes()) {
		m.list(l)
	}
	return m.rows(p)
}

// rows prints the key, the columns that differ, and as many others as fit a page.
func (m *markdown) rows(p pair) error {
	if !p.ListsRows() {
		return nil
	}
	order := p.differingFirst()
	if len(p.KeyColumns) > 0 {
		order = order[:min(len(order), max(maxTableColumns, len(p.KeyColumns)+len(p.ChangedColumns)))]
	}
	m.header(append([]string{""}, p.namesAt(order)...), nil)
	note, err := p.eachShown(order, markdownCellWidth, func(row shownRow) error {
		cells := []string{row.label()}
		for _, c := range row.cells {
			if c.differs() {
				cells = append(cells, isolated(code(c.sides[0].String()))+" → "+isolated(code(c.sides[1].String())))
			} else {
				cells = append(cells, code(c.text))
			}
		}
		m.tableRow(cells)
		return m.err
	})
	m.print("\n")
	if hidden := len(p.Columns) - len(order); hidden > 0 {
		note += "\nno room for " + countOf(int64(hidden), "more column")
	}
	m.bullets(strings.FieldsFunc(note, func(r rune) bool { return r == '\n' }))
	return err
}

func (m *markdown) terms(terms []term) {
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

func (m *markdown) list(l list) {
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
func (m *markdown) header(titles, example []string) {
	cells, rules := make([]string, len(titles)), make([]string, len(titles))
	for i, title := range titles {
		cells[i], rules[i] = prose(title), "---"
		if i < len(example) && isNumber(example[i]) {
			rules[i] = "--:"
		}
	}
	m.tableRow(cells)
	m.print("|" + strings.Join(rules, "|") + "|\n")
}

func (m *markdown) tableRow(cells []string) {
	for _, text := range cells {
		m.print("| " + strings.ReplaceAll(text, "|", `\|`) + " ")
	}
	m.print("|\n")
}

func (m *markdown) bullets(texts []string) {
	var lines []string
	for _, text := range texts {
		lines = append(lines, "- "+prose(text))
	}
	m.block(strings.Join(lines, "\n"))
}

func (m *markdown) block(text string) {
	if text != "" {
		m.print(text + "\n\n")
	}
}

func (m *markdown) print(text string) {
	if m.size += len(text); m.err == nil {
		_, m.err = io.WriteString(m.out, text)
	}
}

// code puts one line of text in a code span.
func code(text string) string {
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}

var (
	// markup matches what may be markup within a word.
	markup = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("[\\\\`*\\[\\]<>&#@|~$]|" + `:\S|(?i)www\.|gh-\d|(^|[^\pL\pN])_|_($|[^\pL\pN])`)
	})
	// opensBlock matches a word that may start a list or a rule.
	opensBlock = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([-+=]+|\d+[.)])$`) })
)

// prose escapes a name or a sentence. Its lines stay apart.
func prose(text string) string {
	lines := strings.Split(Harmless(strings.ReplaceAll(text, "\t", " ")), "\n")
	for n, line := range lines {
		words := strings.Split(strings.TrimLeft(line, " "), " ")
		for i, word := range words {
			bare := strings.TrimRight(word, ",;")
			if markup().MatchString(word) && !isClock(bare) || i == 0 && opensBlock().MatchString(word) {
				words[i] = code(bare) + word[len(bare):]
			}
		}
		lines[n] = display.Isolate(strings.Join(words, " "), leftToRight, leftToRight)
	}
	return strings.Join(lines, "<br>")
}

func isClock(word string) bool {
	return len(word) == len("15:04:05") && strings.Trim(word, "0123456789:") == ""
}
