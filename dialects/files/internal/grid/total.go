package grid

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"github.com/reconcile/reconcile/dialects/files/internal/codec"
	"github.com/reconcile/reconcile/reconcile/value"
)

var totalLabel = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^\W*((\pL+ )?(totals?|totale|totaal|totalt|sum|summe|suma|summa|somme|gesamt\pL*|` +
		`razem|всего|итого)(\PL|$)|合计|合計|总计|합계)`)
})

// summaryLabel matches the labels of the rows that may follow a total.
var summaryLabel = regexp.MustCompile(`(?i)^(average|avg|mean|median|count|min(imum)?|max(imum)?)\W*$`)

// rowCount matches the line with which psql and other clients end a result.
var rowCount = regexp.MustCompile(`^\(\d+ rows?( affected)?\)$|^\d+ rows? selected\.$`)

// maxFooterLines is how far from the end a total is looked for.
const maxFooterLines = 10

// RowScan passes every row below the header to visit, with its line. The fields are valid only during the call.
type RowScan func(visit func(line int, fields []value.Value)) error

// CheckTotal fails if a row at the foot of a grid sums those above it, unless the user has said how long the footer
// is. It scans the grid only if the last row could be part of a footer. at adds a line to an error.
func (h *Header) CheckTotal(
	source *codec.Source, sample Sample, last Row, scan RowScan, at func(line int, err error) error,
) error {
	body := h.body(sample)
	switch {
	case source.SkipFooter != nil:
		return nil
	case last.Filled == 1 && slices.ContainsFunc(last.Cells, rowCount.MatchString):
		return at(last.Line, errFooter(source, "the last row counts those above it", 1))
	case len(body) < 2 || !last.mayBeFooter(body):
		return nil
	}
	candidates, err := findTotals(body, last, scan)
	if err != nil || len(candidates) == 0 {
		return err
	}
	var found error
	// A total counts either all the rows above it, or those that are no subtotals.
	all, details := make(columnSums, len(sample[0].Cells)), make(columnSums, len(sample[0].Cells))
	err = scan(func(line int, fields []value.Value) {
		fields = fields[:min(len(fields), len(all))]
		if found == nil && slices.Contains(candidates, line) {
			if column := max(all.totalIn(fields), details.totalIn(fields)); column >= 0 {
				found = at(line, errTotal(source, column, last.Line-line+1))
			}
		}
		all.add(fields)
		if !slices.ContainsFunc(fields, isSubtotalLabel) {
			details.add(fields)
		}
	})
	return cmp.Or(err, found)
}

func isSubtotalLabel(v value.Value) bool {
	return bytes.Contains(v.Bytes, []byte("otal")) || bytes.Contains(v.Bytes, []byte("OTAL"))
}

func errFooter(source *codec.Source, reason string, rows int) error {
	return fmt.Errorf("%s: leave it out with %s, or read it as data with %s",
		reason, source.Option("skip-footer", strconv.Itoa(rows)), source.Option("skip-footer", "0"))
}

// errTotal is for a total in a column, on the first of so many rows at the end.
func errTotal(source *codec.Source, column, rows int) error {
	row := "the last row"
	if rows > 1 {
		row = "this row"
	}
	return errFooter(source, fmt.Sprintf("%s is a total, as column %d sums those above it", row, column+1), rows)
}

// findTotals returns the lines of the rows that may be totals, among the last rows that may be a footer.
func findTotals(body Sample, last Row, scan RowScan) (lines []int, err error) {
	var foot []Row
	err = scan(func(line int, fields []value.Value) {
		if line > last.Line-maxFooterLines {
			foot = append(foot, NewRow(line, fields))
		}
	})
	for _, row := range slices.Backward(foot) {
		if !row.mayBeFooter(body) {
			break
		}
		if row.mayBeTotal(body) {
			lines = append(lines, row.Line)
		}
	}
	return lines, err
}

// mayBeFooter reports whether the row may be a total, another summary, or a note that fills one cell of several.
func (r Row) mayBeFooter(body Sample) bool {
	isNote := r.Filled == 1 && len(body) > 0 && body[0].Filled > 1
	return isNote || slices.ContainsFunc(r.Cells, summaryLabel.MatchString) || r.mayBeTotal(body)
}

// mayBeTotal reports whether the row is labelled as a total, or lacks the kind of first cell that those above it have.
func (r Row) mayBeTotal(body Sample) bool {
	others := slices.Clone(body).Above(r.Line)
	if slices.ContainsFunc(r.Cells, totalLabel().MatchString) {
		return true
	}
	firsts := others.column(0)
	if len(others) < 2 || len(r.Cells) == 0 || slices.Contains(firsts, "") {
		return false
	}
	lacksDigit := func(cell string) bool { return !hasDigit(cell) }
	return r.Cells[0] == "" || lacksDigit(r.Cells[0]) && !slices.ContainsFunc(firsts, lacksDigit)
}
