package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/value"
)

type csvReader struct {
	source *source
	// usual is the separator that the file's extension stands for.
	usual separator
	csvLayout
	header header
}

func (sep separator) newReader(src *source) reader { return &csvReader{source: src, usual: sep} }

func (r *csvReader) describe(ctx context.Context) (schema reconcile.Schema, err error) {
	if r.csvLayout, err = r.findLayout(ctx); err != nil {
		return schema, err
	}
	if r.err != nil {
		return schema, r.err
	}
	if r.header, err = r.rows.header(); err != nil {
		return schema, atLine(r.header.line, err)
	}
	schema.Columns, schema.DecimalComma = untypedColumns(r.header.names), r.separator != ','
	if schema.Rows = int64(max(len(r.rows)-1, 0)); len(r.rows) > sampleRows-maxTitleRows {
		schema.Rows = max(schema.Rows, r.source.info.Size()*schema.Rows/int64(r.size))
	}
	return schema, nil
}

func (r *csvReader) scan(ctx context.Context, wanted []int, sink reconcile.Sink) error {
	if r.wantsAll(wanted) {
		return r.readRecords(ctx, (*splitter).next, func(s *splitter) error { return sink(s.cells) })
	}
	var fields []value.Value
	emit := picking(wanted, sink)
	return r.readRecords(ctx, (*splitter).next, func(s *splitter) error {
		fields = s.cells.Values(fields[:0])
		record, err := r.header.record(fields)
		if err != nil {
			return err
		}
		return emit(record)
	})
}

// readRecords calls visit at each record after the header. It moves from one to another by next.
func (r *csvReader) readRecords(ctx context.Context, next, visit func(*splitter) error) error {
	text, err := r.source.openText(ctx)
	if err != nil {
		return err
	}
	defer text.Close()
	s := &splitter{text: text, separator: r.separator, spaced: r.spaced}
	for s.line < r.header.line && err == nil {
		err = s.next()
	}
	if err == nil {
		err = r.readBody(s, next, visit)
	}
	if err != nil {
		return atLine(s.line, err)
	}
	return nil
}

func (r *csvReader) readBody(s *splitter, next, visit func(*splitter) error) error {
	headerText, width := string(s.raw), s.width
	for {
		lastLine := s.linesRead
		err := next(s)
		for err == nil && s.blank(width > 1) {
			err = next(s)
		}
		switch {
		case err != nil && errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case s.width != width:
			return r.errWidth(s.width, width)
		case width == 1:
			// With one column, an empty line before a value is the only way to write NULL.
			line, cells := s.line, s.cells
			for s.line = lastLine + 1; s.line < line; s.line++ {
				s.cells = value.Row(value.Value{})
				if err := visit(s); err != nil {
					return err
				}
			}
			s.cells = cells
		case string(bytes.TrimPrefix(s.raw, []byte("\uFEFF"))) == headerText:
			return errors.New("the header is repeated")
		}
		if err := visit(s); err != nil {
			return err
		}
	}
}

func (r *csvReader) errWidth(got, want int) error {
	if got < want {
		return fmt.Errorf("too few fields: %d, where the header on line %d has %d", got, r.header.line, want)
	}
	return fmt.Errorf("too many fields: %d, where the header on line %d has %d: quote any value that holds %q, or give the header's line as %s#LINE",
		got, r.header.line, want, r.separator, r.source.Path)
}
