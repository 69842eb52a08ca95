package textreport

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/internal/display"
	"github.com/reconcile/reconcile/reconcile/report/internal/view"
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
	if strings.HasPrefix(text, display.LeftToRight) {
		return text
	}
	return display.Isolate(text, display.LeftToRight, display.LeftToRight)
}

var (
	toneStyles = map[reconcile.Status]ansiStyle{
		reconcile.StatusEqual: green, reconcile.StatusRepaired: green,
		reconcile.StatusDrift: yellow, reconcile.StatusError: red,
	}
	rowStyles = map[reconcile.Drift]ansiStyle{
		reconcile.Changed: yellow, reconcile.Missing: red, reconcile.Extra: cyan, reconcile.Equal: green,
		reconcile.InFlight: plain,
	}
)

func statusMark(tone reconcile.Status) span { return span{toneStyles[tone], view.Mark(tone)} }

// Printer writes the text format. It escapes control characters in everything that it prints, so that data cannot
// send commands to a terminal.
type Printer struct {
	out   io.Writer
	color bool
	width int
	// wraps is set where the width is a terminal's.
	wraps  bool
	buffer []byte
	// err is the first failure to write.
	err error
}

// New returns a printer for a terminal of some width. A width of 0 is a wide default, at which no sentence is wrapped.
func New(out io.Writer, color bool, width int) *Printer {
	return &Printer{out: out, color: color, width: cmp.Or(width, defaultWidth), wraps: width > 0}
}

func (t *Printer) line(spans ...span) {
	line := t.buffer[:0]
	for _, s := range spans {
		if t.color && s.ansiStyle != plain && s.text != "" {
			line = fmt.Appendf(line, "\x1b[%sm%s\x1b[0m", s.ansiStyle, s.printed())
		} else {
			line = append(line, s.printed()...)
		}
	}
	t.buffer = append(bytes.TrimRight(line, " "), '\n')
	if t.err == nil {
		_, t.err = t.out.Write(t.buffer)
	}
}

// paragraph is [Printer.marked] after a blank line.
func (t *Printer) paragraph(mark span, texts ...string) {
	if len(texts) > 0 {
		t.line()
	}
	t.marked(mark, texts...)
}

// marked prints each text on indented lines, the first of which starts with mark.
func (t *Printer) marked(mark span, texts ...string) {
	for _, text := range texts {
		lead := mark
		for line := range strings.SplitSeq(text, "\n") {
			t.line(span{plain, indent}, lead, span{plain, strings.ReplaceAll(line, "\t", indent)})
			lead = blank(runewidth.StringWidth(mark.text))
		}
	}
}

// wrapped breaks long sentences between words, for [Printer.marked] to print within a terminal's width.
func (t *Printer) wrapped(sentences []string) (texts []string) {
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
func (t *Printer) table(rows ...[]cell) {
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
