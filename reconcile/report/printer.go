package report

import (
	"bytes"
	"cmp"
	"io"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/internal/display"
)

// ansiStyle is the parameter of the ANSI escape sequence that sets a terminal's colour or weight.
type ansiStyle string

const (
	plain  ansiStyle = ""
	bold   ansiStyle = "1"
	dim    ansiStyle = "2"
	red    ansiStyle = "31"
	green  ansiStyle = "32"
	yellow ansiStyle = "33"
	cyan   ansiStyle = "36"
)

const (
	defaultWidth = 200
	indent       = "  "
	gutter       = 2
)

// span is a piece of text in one style.
type span struct {
	ansiStyle ansiStyle
	text      string
}

func (s span) printed() string {
	text := display.OneLine(s.text)
	if strings.HasPrefix(text, leftToRight) {
		return text
	}
	return display.Isolate(text, leftToRight, leftToRight)
}

var (
	statusMarks = map[reconcile.Status]span{
		reconcile.StatusEqual: {green, "✓"}, reconcile.StatusRepaired: {green, "✓"},
		reconcile.StatusDrift: {yellow, "≠"}, reconcile.StatusError: {red, "✗"},
	}
	rowStyles = map[reconcile.Drift]ansiStyle{
		reconcile.Changed: yellow, reconcile.Missing: red, reconcile.Extra: cyan, reconcile.Equal: green,
		reconcile.InFlight: plain,
	}
)

// printer writes the text format. It escapes control characters in everything that it prints, so that data cannot
// send commands to a terminal.
type printer struct {
	out   io.Writer
	color bool
	width int
	// wraps is set where the width is a terminal's.
	wraps  bool
	buffer []byte
	// err is the first failure to write.
	err error
}

func (s Style) printer(out io.Writer) *printer {
	return &printer{out: out, color: s.Color, width: cmp.Or(s.Width, defaultWidth), wraps: s.Width > 0}
}

func (t *printer) line(spans ...span) {
	line := t.buffer[:0]
	for _, s := range spans {
		if t.color && s.ansiStyle != plain && s.text != "" {
			line = appendAll(line, "\x1b[", string(s.ansiStyle), "m", s.printed(), "\x1b[0m")
		} else {
			line = append(line, s.printed()...)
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

// marked prints each text on indented lines, the first of which starts with mark.
func (t *printer) marked(mark span, texts ...string) {
	for _, text := range texts {
		lead := mark
		for line := range strings.SplitSeq(text, "\n") {
			t.line(span{plain, indent}, lead, span{plain, strings.ReplaceAll(line, "\t", indent)})
			lead = blank(runewidth.StringWidth(mark.text))
		}
	}
}

// wrapped breaks long sentences between words, for [printer.marked] to print within a terminal's width.
func (t *printer) wrapped(sentences []string) (texts []string) {
	if !t.wraps {
		return sentences
	}
	for _, sentence := range sentences {
		text, room := "", t.width-2*len(indent)
		for word := range strings.SplitAfterSeq(sentence, " ") {
			cells := runewidth.StringWidth(word)
			if room < cells && text != "" {
				text, room = text+"\n", t.width-2*len(indent)
			}
			text, room = text+word, room-cells
		}
		texts = append(texts, text)
	}
	return texts
}

// cell is an entry of a table.
type cell struct {
	spans []span
	// right aligns it as a number.
	right bool
}

func textCell(in ansiStyle, text string) cell { return cell{spans: []span{{in, text}}} }

func (c cell) width() (cells int) {
	for _, s := range c.spans {
		if display.IsPlainASCII(s.text) {
			cells += len(s.text)
		} else {
			cells += runewidth.StringWidth(display.OneLine(s.text))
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
