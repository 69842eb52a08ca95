package report

import (
	"bufio"
	_ "embed"
	"html"
	"html/template"
	"slices"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/internal/display"
	"github.com/reconcile/reconcile/reconcile/value"
)

const (
	htmlCellWidth = 400
	// maxTableColumns is the number of columns that fit across a sheet of paper. The values of a wider row are set
	// one after another, each with its name.
	maxTableColumns = 7
)

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	pageStyle template.CSS
)

var page = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"comma":    humanize.Comma,
		"percent":  func(part, whole int64) int64 { return max(1, 100*part/max(1, whole)) },
		"count":    countOf,
		"isNumber": isNumber,
		"style":    func() template.CSS { return pageStyle },
		"text":     func(text string) template.HTML { return template.HTML(htmlText(text)) },
	}).Parse(pageSource))
})

// htmlText escapes a name or a sentence.
func htmlText(text string) string {
	return display.Isolate(html.EscapeString(Harmless(strings.ReplaceAll(text, "\t", indent))), "<bdi>", "</bdi>")
}

// writeHTML prints one page that needs no other file and runs no script.
func writeHTML(out *bufio.Writer, r report) error {
	detailed := r.Pairs
	if len(r.Pairs) > 1 {
		detailed = r.Detailed()
	}
	if err := page().ExecuteTemplate(out, "top", r); err != nil {
		return err
	}
	for i, p := range detailed {
		view := htmlPair{pair: p, Index: i, OneOfMany: len(r.Pairs) > 1, Wide: len(p.Columns) > maxTableColumns}
		if !view.OneOfMany {
			view.RunTerms = r.runTerms()
		}
		if err := view.write(out); err != nil {
			return err
		}
	}
	return page().ExecuteTemplate(out, "bottom", r)
}

// htmlPair is one pair's part of the page. Its exported names are for the template.
type htmlPair struct {
	pair
	Index int
	// OneOfMany is set if the page has several pairs.
	OneOfMany bool
	// RunTerms is set otherwise.
	RunTerms []term
	// Wide is set if the columns beside the key share one cell.
	Wide bool
	// Headings names the columns that have a cell of their own.
	Headings []string
	Note     string
}

func (p htmlPair) write(out *bufio.Writer) (err error) {
	order := p.differingFirst()
	names := p.namesAt(order)
	p.Headings = slices.Clone(names)
	if p.Wide {
		p.Headings = p.Headings[:min(len(p.KeyColumns), maxTableColumns/2)]
	}
	for i, name := range names {
		names[i] = htmlText(name)
	}
	if err := page().ExecuteTemplate(out, "pair", p); err != nil {
		return err
	}
	p.Note, err = p.eachShown(order, htmlCellWidth, func(row shownRow) error {
		_, err := out.Write(p.appendRow(out.AvailableBuffer(), row, names))
		return err
	})
	if err != nil {
		return err
	}
	return page().ExecuteTemplate(out, "pair end", p)
}

// appendRow bypasses the template, which would reflect on every cell. names are those of the cells, escaped.
func (p htmlPair) appendRow(dst []byte, row shownRow, names []string) []byte {
	tone := row.kind.String()
	if row.wasWritten() {
		tone = "written"
	} else if row.isRejected() {
		tone = "error"
	}
	dst = appendAll(dst, `<tr><td><span class="tag `, tone, `">`, row.label(), "</span>")
	for _, c := range row.cells[:len(p.Headings)] {
		dst = appendHTMLCell(appendAll(dst, "<td>"), c)
	}
	if p.Wide {
		dst = p.appendFields(appendAll(dst, "<td>"), row, names)
	}
	return appendAll(dst, "</tr>\n")
}

// appendFields adds the values that have no cell of their own. Of a changed row, it folds those that agree.
func (p htmlPair) appendFields(dst []byte, row shownRow, names []string) []byte {
	folded := func(i int) bool {
		return row.kind == reconcile.Changed && i >= len(p.KeyColumns) && !row.cells[i].differs()
	}
	fields := func(wanted bool) (others int64) {
		dst = appendAll(dst, `<div class="fields">`)
		for i := len(p.Headings); i < len(names); i++ {
			if folded(i) != wanted {
				others++
				continue
			}
			dst = appendAll(dst, "<div><small>", names[i], "</small>")
			dst = appendAll(appendHTMLCell(dst, row.cells[i]), "</div>")
		}
		dst = appendAll(dst, "</div>")
		return others
	}
	if agreeing := fields(false); agreeing > 0 {
		dst = appendAll(dst, "<details><summary>", countOf(agreeing, "other column"), "</summary>")
		fields(true)
		dst = appendAll(dst, "</details>")
	}
	return dst
}

func appendHTMLCell(dst []byte, c shownCell) []byte {
	if !c.differs() {
		return appendHTMLValue(dst, display.Marked{{Text: c.text}}, c.kind == value.Null)
	}
	dst = appendHTMLValue(appendAll(dst, "<del>"), c.sides[0], false)
	dst = appendHTMLValue(appendAll(dst, "</del><ins>"), c.sides[1], false)
	return appendAll(dst, "</ins>")
}

func appendHTMLValue(dst []byte, shown display.Marked, null bool) []byte {
	const short = 24 // A value of up to this many bytes stays on one line.
	switch {
	case null:
		dst = appendAll(dst, `<bdi class="null">`)
	case len(shown) > 1 || len(shown[0].Text) > short:
		dst = appendAll(dst, `<bdi class="long">`)
	case display.IsPlainASCII(shown[0].Text):
		return appendAll(dst, html.EscapeString(shown[0].Text))
	default:
		dst = appendAll(dst, "<bdi>")
	}
	for _, piece := range shown {
		if piece.Differs {
			dst = appendAll(dst, "<mark>", html.EscapeString(piece.Text), "</mark>")
		} else {
			dst = appendAll(dst, html.EscapeString(piece.Text))
		}
	}
	return appendAll(dst, "</bdi>")
}

func appendAll(dst []byte, parts ...string) []byte {
	for _, part := range parts {
		dst = append(dst, part...)
	}
	return dst
}
