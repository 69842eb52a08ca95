package csvfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/reconcile/reconcile/dialects/files/internal/codec"
	"github.com/reconcile/reconcile/dialects/files/internal/grid"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// separator is the ASCII character between the fields of delimited text.
type separator byte

// separators are the candidates for detection. Where two suit a file equally well the earlier one wins, because it
// is the less likely to occur within a value.
const separators = "\t;,|"

// sampleBytes is how much of a file decides its syntax.
const sampleBytes = 1 << 20

// separatorLine is the first line by which Excel lets a file state its separator.
var separatorLine = regexp.MustCompile(`(?i)^"?sep=([\t -!#-~])"?[\t,;]*$`)

// layout is the start of a file as it reads in one field syntax.
type layout struct {
	fieldSyntax
	// rows starts with the header.
	rows grid.Sample
	// size is the number of bytes that were sampled, and err the fault that cut the sample short, if any.
	size int
	err  error
	// stated is the separator that the file's first line gives, if any.
	stated separator
	// nullLines has the lines of the records with an unquoted NULL.
	nullLines []int
}

// findLayout picks the separator by which the most rows have as many fields as the header, and then the quoting.
func (r *reader) findLayout(ctx context.Context) (layout, error) {
	best, err := r.findSeparator(ctx)
	if err != nil || errors.Is(best.err, codec.ErrRecordSize) {
		return best, err
	}
	syntax := best.fieldSyntax
	if syntax.separator == '\t' && r.source.Quote == "" && !syntax.unquoted {
		if syntax.unquoted, err = r.hasBareQuotes(ctx, syntax); err != nil {
			return best, err
		}
	}
	syntax.spaced = best.stated == 0 && r.source.Delimiter == 0 && syntax.nulls == nil
	spaced, err := r.sample(ctx, syntax)
	if err != nil || spaced.spaced {
		return spaced, err
	}
	syntax.spaced = false
	return r.sample(ctx, syntax)
}

func (r *reader) findSeparator(ctx context.Context) (layout, error) {
	best, err := r.sampleBetween(ctx, cmp.Or(separator(r.source.Delimiter), r.byExtension))
	if err != nil || errors.Is(best.err, codec.ErrRecordSize) || r.source.Delimiter != 0 {
		return best, err
	}
	if best.stated != 0 {
		return r.sampleBetween(ctx, best.stated)
	}
	// Without a header, nothing tells a file of one column from one of several.
	headless := r.headerLine == dataset.NoHeader
	if headless && r.source.Extension() == "tsv" {
		return best, nil
	}
	layouts := []layout{best}
	for _, sep := range []separator(separators) {
		if sep != r.byExtension {
			other, err := r.sampleBetween(ctx, sep)
			if err != nil {
				return best, err
			}
			layouts = append(layouts, other)
		}
	}
	best = slices.MaxFunc(layouts, func(a, b layout) int { return slices.Compare(a.rank(), b.rank()) })
	rival := slices.IndexFunc(layouts, func(l layout) bool { return l.fitsAll() && l.separator != best.separator })
	if headless && rival >= 0 && best.separator != '\t' {
		return best, fmt.Errorf("it is ambiguous whether %q or %q is between the fields: name one, as with %s",
			best.separator, layouts[rival].separator, r.source.Option("delimiter", string(best.separator)))
	}
	return best, nil
}

// sampleBetween reads the start of the file with a separator. Between tabs, quotes that do not parse may be text.
func (r *reader) sampleBetween(ctx context.Context, sep separator) (layout, error) {
	syntax, err := r.syntaxFor(ctx, sep)
	if err != nil {
		return layout{}, err
	}
	l, err := r.sample(ctx, syntax)
	if sep == '\t' && r.source.Quote == "" && isQuoteFault(l.err) {
		syntax.unquoted = true
		l, err = r.sample(ctx, syntax)
		l.unquoted = false // The whole file decides that.
	}
	return l, err
}

// rank returns a value by which [slices.Compare] orders layouts from worst to best. One column ranks lowest.
func (l layout) rank() []int {
	if len(l.rows) == 0 || len(l.rows[0].Cells) == 1 {
		return nil
	}
	width := len(l.rows[0].Cells)
	if l.separator == '\t' { // Tabs that fit as well as another separator are not part of the values.
		width = codec.MaxColumns + 1
	}
	return []int{l.fitting(), -l.rows[0].Line, width, -strings.IndexByte(separators, byte(l.separator))}
}

// fitting counts the rows that have as many fields as the first.
func (l layout) fitting() (rows int) {
	for _, row := range l.rows {
		if len(row.Cells) == len(l.rows[0].Cells) {
			rows++
		}
	}
	return rows
}

// fitsAll reports whether every row has the same number of fields, and more than one.
func (l layout) fitsAll() bool { return l.err == nil && l.rank() != nil && l.fitting() == len(l.rows) }

// sample reads the start of the file in the given syntax. It returns an error only if it cannot start; a fault in
// the text goes into the layout's err. The layout is spaced only if the syntax is, and the text bears that out.
func (r *reader) sample(ctx context.Context, syntax fieldSyntax) (layout, error) {
	l := layout{fieldSyntax: syntax}
	text, err := r.source.OpenText(ctx)
	if err != nil {
		return l, err
	}
	defer text.Close()
	s := splitter{text: text, fieldSyntax: syntax}
	spacedLines := map[int]bool{}
	for len(l.rows) < grid.SampleRows && (len(l.rows) <= grid.MaxTitleRows || l.size < sampleBytes) {
		if err := s.next(); err != nil {
			if !errors.Is(err, io.EOF) && !r.inFooter(s.line) {
				l.err = codec.AtLine(s.line, err)
			}
			break
		}
		if r.inFooter(s.line) {
			break
		}
		l.size += len(s.raw) + 1
		stated := separatorLine.FindSubmatch(s.raw)
		if s.line == 1 && stated != nil {
			l.stated = separator(stated[1][0])
		} else if s.line >= r.headerLine && !value.IsBlank(s.raw) && !s.isBlank(1) {
			l.rows = append(l.rows, grid.NewRow(s.line, s.cells.Values(nil)))
			spacedLines[s.line] = s.lastSpaced == s.line
			if s.hasWordNull() {
				l.nullLines = append(l.nullLines, s.line)
			}
		}
	}
	l.rows = l.rows.FromHeader(r.headerLine)
	l.spaced = len(l.rows) > 1 && spacedLines[l.rows[0].Line] && s.lastUnspaced < l.rows[0].Line
	return l, nil
}

// statedHeaderLine returns the header's line number if the user gave one, as in export.csv#4, or else
// [dataset.File.Header].
func (r *reader) statedHeaderLine() (int, error) {
	if r.source.Part == "" {
		return r.source.Header, nil
	}
	line, err := strconv.Atoi(r.source.Part)
	if err != nil || line < 1 {
		return 0, errors.New("after # give the number of the header's line, or nothing")
	}
	return line, nil
}
