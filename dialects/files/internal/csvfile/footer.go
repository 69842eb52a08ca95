package csvfile

import (
	"bytes"
	"context"

	"github.com/reconcile/reconcile/dialects/files/internal/codec"
	"github.com/reconcile/reconcile/dialects/files/internal/grid"
	"github.com/reconcile/reconcile/reconcile/value"
)

// findFooterAndLayout sets both, as each depends on the other. The footer is first counted in lines, which is near
// enough to find the layout by which it can be counted in records.
func (r *reader) findFooterAndLayout(ctx context.Context) (err error) {
	skipped, last := 0, 0
	if r.source.SkipFooter != nil && *r.source.SkipFooter > 0 {
		if last, err = r.findLastLine(ctx); err != nil {
			return err
		}
		skipped = *r.source.SkipFooter
		r.footer = max(last-skipped+1, 1)
	}
	if r.layout, err = r.findLayout(ctx); err != nil || skipped == 0 {
		return err
	}
	first, err := r.findFooter(ctx, last, skipped)
	if err == nil && first != r.footer {
		r.footer = first
		r.layout, err = r.findLayout(ctx)
	}
	return err
}

// findFooter returns the line on which the footer starts, given its last line and its number of records. A footer
// need not parse: from a fault on, each line counts as a record.
func (r *reader) findFooter(ctx context.Context, last, skipped int) (int, error) {
	text, err := r.source.OpenText(ctx)
	if err != nil {
		return 0, err
	}
	defer text.Close()
	s := splitter{text: text, fieldSyntax: r.fieldSyntax}
	var starts []int
	keep := func(line int) { starts = append(starts[max(len(starts)-skipped+1, 0):], line) }
	for s.linesRead < last && s.next() == nil {
		keep(s.line)
	}
	for line := s.linesRead + 1; line <= last; line++ {
		keep(line)
	}
	if starts == nil {
		return 1, ctx.Err()
	}
	return starts[0], ctx.Err()
}

// findLastLine returns the last line that has more than separators.
func (r *reader) findLastLine(ctx context.Context) (last int, err error) {
	err = r.eachLine(ctx, func(line int, text []byte) bool {
		if len(bytes.Trim(text, separators+" \r\n")) > 0 {
			last = line
		}
		return true
	})
	return last, err
}

func (r *reader) inFooter(line int) bool { return r.footer > 0 && line >= r.footer }

// checkTotal fails if a record at the end sums the others. It takes the last record, and the line that it starts on.
func (r *reader) checkTotal(ctx context.Context, line int, record []byte) error {
	last := grid.NewRow(line, (&splitter{fieldSyntax: r.fieldSyntax}).decode(record).Values(nil))
	var fields []value.Value
	scan := func(visit func(int, []value.Value)) error {
		_, err := r.eachRecord(ctx, (*splitter).next, func(s *splitter) error {
			fields = s.cells.Values(fields[:0])
			visit(s.line, fields)
			return nil
		})
		return err
	}
	return r.header.CheckTotal(r.source, r.rows, last, scan, codec.AtLine)
}
