package csvfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/reconcile/reconcile/dialects/files/internal/codec"
	"github.com/reconcile/reconcile/dialects/files/internal/grid"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

type reader struct {
	source *codec.Source
	// byExtension is the separator that the file's extension stands for.
	byExtension separator
	layout
	header grid.Header
}

// NewReader returns a reader for a .csv file. It detects the separator, and assumes commas if nothing suggests another.
func NewReader(src *codec.Source) codec.Reader { return &reader{source: src, byExtension: ','} }

// NewTSVReader is [NewReader] for a .tsv file, in which it assumes tabs.
func NewTSVReader(src *codec.Source) codec.Reader { return &reader{source: src, byExtension: '\t'} }

func (r *reader) Describe(ctx context.Context) (schema dataset.Schema, err error) {
	r.layout, err = r.findLayout(ctx)
	if err != nil {
		return schema, err
	}
	if r.err != nil {
		return schema, r.err
	}
	r.header, err = r.rows.Header()
	if err != nil {
		return schema, codec.AtLine(r.header.Line, err)
	}
	schema.Columns, schema.DecimalComma = codec.UntypedColumns(r.header.Names), r.separator != ','
	schema.Rows = int64(max(len(r.rows)-1, 0))
	if r.rows.MayBePartial() {
		schema.Rows = max(schema.Rows, r.source.Info.Size()*schema.Rows/int64(r.size))
	}
	return schema, nil
}

func (r *reader) Scan(ctx context.Context, wanted []int, sink dataset.Sink) error {
	if r.wantsAll(wanted) {
		return r.readRecords(ctx, (*splitter).next, func(s *splitter) error { return sink(s.cells) })
	}
	var fields []value.Value
	emit := codec.Project(wanted, sink)
	return r.readRecords(ctx, (*splitter).next, func(s *splitter) error {
		fields = s.cells.Values(fields[:0])
		record, err := r.header.Record(fields)
		if err != nil {
			return err
		}
		return emit(record)
	})
}

// readRecords calls visit for each record after the header. It calls next to advance the splitter by one record.
func (r *reader) readRecords(ctx context.Context, next, visit func(*splitter) error) error {
	text, err := r.source.OpenText(ctx)
	if err != nil {
		return err
	}
	defer text.Close()
	s := &splitter{text: text, fieldSyntax: r.fieldSyntax}
	for s.line < r.header.Line && err == nil {
		err = s.next()
	}
	if err == nil {
		err = r.readBody(s, next, visit)
	}
	if err != nil {
		return codec.AtLine(s.line, err)
	}
	return nil
}

func (r *reader) readBody(s *splitter, next, visit func(*splitter) error) error {
	headerText, width := string(s.raw), s.width
	for {
		lastLine := s.linesRead
		err := next(s)
		for err == nil && s.isBlank(width) {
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

func (r *reader) errWidth(got, want int) error {
	if got < want {
		return fmt.Errorf("too few fields: %d, where the header on line %d has %d", got, r.header.Line, want)
	}
	return fmt.Errorf("too many fields: %d, where the header on line %d has %d: "+
		"quote any value that holds %q, or give the header's line as %s#LINE",
		got, r.header.Line, want, r.separator, r.source.Path)
}
