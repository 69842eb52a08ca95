package csvfile

import (
	"bufio"
	"bytes"
	"context"

	"github.com/reconcile/reconcile/dialects/files/internal/codec"
	"github.com/reconcile/reconcile/dialects/files/internal/grid"
	"github.com/reconcile/reconcile/reconcile/value"
)

// findFooter returns the first line to leave out, or 0. It counts lines, and not records, since a footer need not
// parse. It counts them back from the last that has more than separators.
func (r *reader) findFooter(ctx context.Context) (int, error) {
	skipped := r.source.SkipFooter
	if skipped == nil || *skipped == 0 {
		return 0, nil
	}
	text, err := r.source.OpenText(ctx)
	if err != nil {
		return 0, err
	}
	defer text.Close()
	lines := bufio.NewScanner(text)
	lines.Buffer(make([]byte, codec.BufferSize), codec.MaxRecord)
	lines.Split(scanLines)
	last, line := 0, 1
	for ; lines.Scan(); line++ {
		if len(bytes.Trim(lines.Bytes(), separators+" \r\n")) > 0 {
			last = line
		}
	}
	if err := lines.Err(); err != nil {
		return 0, codec.AtLine(line, err)
	}
	return max(last-*skipped+1, 1), nil
}

// scanLines is [bufio.ScanLines] for lines that may also end in CR alone.
func scanLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	advance, line, err = bufio.ScanLines(data, atEOF)
	if advance == 0 {
		line = data[:max(len(data)-1, 0)] // LF may follow the last byte.
	}
	if end := bytes.IndexByte(line, '\r'); end >= 0 {
		return end + 1, line[:end], nil
	}
	if advance == 0 {
		return 0, nil, nil
	}
	return advance, line, err
}

func (r *reader) inFooter(line int) bool { return r.footer > 0 && line >= r.footer }

// checkTotal fails if the last record, which starts on the given line, sums the others.
func (r *reader) checkTotal(ctx context.Context, line int, record []byte) error {
	last := grid.NewRow(line, (&splitter{fieldSyntax: r.fieldSyntax}).unpack(record).Values(nil))
	var fields []value.Value
	err := r.header.CheckTotal(r.source, r.rows, last, func(visit func([]value.Value) error) error {
		_, err := r.eachRecord(ctx, (*splitter).next, func(s *splitter) error {
			fields = s.cells.Values(fields[:0])
			return visit(fields)
		})
		return err
	})
	if err != nil {
		return codec.AtLine(line, err)
	}
	return nil
}
