package htmlreport

import (
	"bufio"
	_ "embed"
	"html"
	"html/template"
	"slices"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/reconcile/reconcile/reconcile/internal/display"
	"github.com/reconcile/reconcile/reconcile/report/internal/view"
	"github.com/reconcile/reconcile/reconcile/wording"
)

const cellWidth = 400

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
		"count":    wording.Count,
		"isNumber": view.IsNumber,
		"style":    func() template.CSS { return pageStyle },
		"text":     func(text string) template.HTML { return template.HTML(escape(text)) },
	}).Parse(pageSource))
})

// escape escapes a name or a sentence.
func escape(text string) string {
	return display.Isolate(html.EscapeString(display.Harmless(strings.ReplaceAll(text, "\t", "  "))), "<bdi>", "</bdi>")
}

// Write prints one page that needs no other file and runs no script.
func Write(out *bufio.Writer, r view.Report) error {
	detailed := r.Pairs
	if len(r.Pairs) > 1 {
		detailed = r.Detailed()
	}
	if err := page().ExecuteTemplate(out, "top", r); err != nil {
		return err
	}
	for i, p := range detailed {
		section := pairSection{
			Pair: p, Index: i, OneOfMany: len(r.Pairs) > 1, Wide: len(p.Columns) > view.MaxTableColumns,
		}
		if !section.OneOfMany {
			section.RunTerms = r.RunTerms()
		}
		if err := section.write(out); err != nil {
			return err
		}
	}
	return page().ExecuteTemplate(out, "bottom", r)
}

// pairSection is one pair's part of the page. Its exported names are for the template.
type pairSection struct {
	view.Pair
	Index int
	// OneOfMany is set if the page has several pairs.
	OneOfMany bool
	// RunTerms is set otherwise.
	RunTerms []view.Term
	// Wide is set if the columns beside the key share one cell.
	Wide bool
	// Headings names the columns that have a cell of their own.
	Headings []string
	Note     string
}

func (p pairSection) write(out *bufio.Writer) (err error) {
	order := p.DifferingFirst()
	names := p.NamesAt(order)
	p.Headings = slices.Clone(names)
	if p.Wide {
		p.Headings = p.Headings[:min(len(p.KeyColumns), view.MaxTableColumns/2)]
	}
	for i, name := range names {
		names[i] = escape(name)
	}
	if err := page().ExecuteTemplate(out, "pair", p); err != nil {
		return err
	}
	p.Note, err = p.EachShown(order, cellWidth, func(row view.Row) error {
		_, err := out.Write(p.appendRow(out.AvailableBuffer(), row, names))
		return err
	})
	if err != nil {
		return err
	}
	return page().ExecuteTemplate(out, "pair end", p)
}
