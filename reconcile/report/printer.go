package report

import (
	"bytes"
	"cmp"
	"io"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/reconcile/reconcile/reconcile"
)

// ink is the parameter of a terminal's colour sequence.
type ink string

const (
	plain  ink = ""
	bold   ink = "1"
	dim    ink = "2"
	red    ink = "31"
	green  ink = "32"
	yellow ink = "33"
	cyan   ink = "36"
)

const (
	defaultWidth = 200
	indent       = "  "
	gutter       = 2
)

// span is text in one ink.
type span struct {
	ink  ink
	text string
}

var (
	statusMarks = map[reconcile.Status]span{
		reconcile.StatusEqual: {green, "✓"}, reconcile.StatusRepaired: {green, "✓"},
		reconcile.StatusDrift: {yellow, "≠"}, reconcile.StatusError: {red, "✗"},
	}
	rowInks = map[reconcile.Drift]ink{
		reconcile.Changed: yellow, reconcile.Missing: red, reconcile.Extra: cyan, reconcile.Equal: green,
	}
)

// printer writes lines for a person. Every span is made harmless on its way out.
type printer struct {
	out    io.Writer
	color  bool
	width  int
	buffer []byte
	// err is the first failure to write.
	err error
}

func (s Style) printer(out io.Writer) *printer {
	return &printer{out: out, color: s.Color, width: cmp.Or(s.Width, defaultWidth)}
}

func (t *printer) line(spans ...span) {
	line := t.buffer[:0]
	for _, s := range spans {
		if t.color && s.ink != plain && s.text != "" {
			line = appendAll(line, "\x1b[", string(s.ink), "m", oneLine(s.text), "\x1b[0m")
		} else {
			line = append(line, oneLine(s.text)...)
		}
	}
	t.buffer = append(bytes.TrimRight(line, " "), '\n')
	if t.err == nil {
		_, t.err = t.out.Write(t.buffer)
	}
}

// paragraph is [printer.marked] after a blank line.
func (t *printer) paragraph(mark span, texts ...string) {
	if len(texts) > 0 {
		t.line()
	}
	t.marked(mark, texts...)
}

// marked prints each text, indented, after a mark.
func (t *printer) marked(mark span, texts ...string) {
	for _, text := range texts {
		lead := mark
		for line := range strings.SplitSeq(text, "\n") {
			t.line(span{plain, indent}, lead, span{plain, strings.ReplaceAll(line, "\t", indent)})
			lead = blank(runewidth.StringWidth(mark.text))
		}
	}
}

// cell is an entry of a table.
type cell struct {
	spans []span
	// right aligns it as a number.
	right bool
}

func word(in ink, text string) cell { return cell{spans: []span{{in, text}}} }

func (c cell) width() (cells int) {
	for _, s := range c.spans {
		if plainASCII(s.text) {
			cells += len(s.text)
		} else {
			cells += runewidth.StringWidth(oneLine(s.text))
		}
	}
	return cells
}

func blank(cells int) span { return span{plain, strings.Repeat(" ", cells)} }

func columnWidths(rows [][]cell) (widths []int) {
	for _, row := range rows {
		for i, c := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], c.width())
		}
	}
	return widths
}

// table prints rows in aligned columns.
func (t *printer) table(rows ...[]cell) {
	widths := columnWidths(rows)
	var spans []span
	for _, row := range rows {
		spans = spans[:0]
		for i, c := range row {
			before, after := gutter, widths[i]-c.width()
			if c.right {
				before, after = before+after, 0
			}
			spans = append(append(append(spans, blank(before)), c.spans...), blank(after))
		}
		t.line(spans...)
	}
}
