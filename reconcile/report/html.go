package report

import (
	"bufio"
	_ "embed"
	"html"
	"html/template"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/reconcile/reconcile/reconcile/value"
)

const htmlCellWidth = 400

//go:embed page.html
var pageSource string

var page = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"comma":   humanize.Comma,
		"percent": func(part, whole int64) int64 { return max(1, 100*part/max(1, whole)) },
	}).Parse(pageSource))
})

// writeHTML prints one page that needs no other file and runs no script.
func writeHTML(out *bufio.Writer, r report) error {
	if err := page().ExecuteTemplate(out, "top", r); err != nil {
		return err
	}
	for i, p := range r.Pairs {
		if err := writeHTMLPair(out, r, i, p); err != nil {
			return err
		}
	}
	return page().ExecuteTemplate(out, "bottom", r)
}

func writeHTMLPair(out *bufio.Writer, r report, index int, p pair) error {
	view := struct {
		pair
		Index int
		Note  string
		// OneOfMany is set if the page has several pairs, so that each needs its own heading.
		OneOfMany bool
	}{pair: p, Index: index, OneOfMany: len(r.Pairs) > 1}
	err := page().ExecuteTemplate(out, "pair", view)
	if err != nil {
		return err
	}
	view.Note, err = p.eachShown(htmlCellWidth, func(row shownRow) error {
		_, err := out.Write(appendHTMLRow(out.AvailableBuffer(), row))
		return err
	})
	if err != nil {
		return err
	}
	return page().ExecuteTemplate(out, "pair end", view)
}

// appendHTMLRow bypasses the template, which would reflect on every cell.
func appendHTMLRow(dst []byte, row shownRow) []byte {
	dst = appendAll(dst, `<tr><td><span class="tag `, row.status.String(), `">`, row.kind.String(), "</span>")
	for _, c := range row.cells {
		text, wrap := html.EscapeString(c.text), ""
		if max(len(c.text), len(c.target)) > textCellWidth {
			wrap = " long"
		}
		switch {
		case c.target != "":
			dst = appendAll(dst, `<td class="changed`, wrap, `"><del>`, text, "</del><ins>",
				html.EscapeString(c.target), "</ins>")
		case c.kind == value.Null:
			dst = appendAll(dst, `<td class="null">`, text)
		case wrap != "":
			dst = appendAll(dst, `<td class="long">`, text)
		default:
			dst = appendAll(dst, "<td>", text)
		}
	}
	return appendAll(dst, "</tr>\n")
}

func appendAll(dst []byte, parts ...string) []byte {
	for _, part := range parts {
		dst = append(dst, part...)
	}
	return dst
}
