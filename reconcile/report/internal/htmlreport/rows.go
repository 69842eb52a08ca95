package htmlreport

import (
	"html"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/internal/display"
	"github.com/reconcile/reconcile/reconcile/report/internal/view"
	"github.com/reconcile/reconcile/reconcile/value"
	"github.com/reconcile/reconcile/reconcile/wording"
)

// appendRow bypasses the template, which would reflect on every cell. names are those of the cells, escaped.
func (p pairSection) appendRow(dst []byte, row view.Row, names []string) []byte {
	tone := row.Kind.String()
	if row.WasWritten() {
		tone = "written"
	} else if row.IsRejected() {
		tone = "error"
	}
	dst = appendAll(dst, `<tr><td><span class="tag `, tone, `">`, row.Label(), "</span>")
	for _, c := range row.Cells[:len(p.Headings)] {
		dst = appendCell(appendAll(dst, "<td>"), c)
	}
	if p.Wide {
		dst = p.appendFields(appendAll(dst, "<td>"), row, names)
	}
	return appendAll(dst, "</tr>\n")
}

// appendFields adds the values that have no cell of their own. Of a changed row, it folds those that agree.
func (p pairSection) appendFields(dst []byte, row view.Row, names []string) []byte {
	folded := func(i int) bool {
		return row.Kind == reconcile.Changed && i >= len(p.KeyColumns) && !row.Cells[i].Differs()
	}
	fields := func(wanted bool) (others int64) {
		dst = appendAll(dst, `<div class="fields">`)
		for i := len(p.Headings); i < len(names); i++ {
			if folded(i) != wanted {
				others++
				continue
			}
			dst = appendAll(dst, "<div><small>", names[i], "</small>")
			dst = appendAll(appendCell(dst, row.Cells[i]), "</div>")
		}
		dst = appendAll(dst, "</div>")
		return others
	}
	if agreeing := fields(false); agreeing > 0 {
		dst = appendAll(dst, "<details><summary>", wording.Count(agreeing, "other column"), "</summary>")
		fields(true)
		dst = appendAll(dst, "</details>")
	}
	return dst
}

func appendCell(dst []byte, c view.Cell) []byte {
	if !c.Differs() {
		return appendValue(dst, display.Marked{{Text: c.Text}}, c.Kind == value.Null)
	}
	dst = appendValue(appendAll(dst, "<del>"), c.Sides[0], false)
	dst = appendValue(appendAll(dst, "</del><ins>"), c.Sides[1], false)
	return appendAll(dst, "</ins>")
}

func appendValue(dst []byte, shown display.Marked, null bool) []byte {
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
