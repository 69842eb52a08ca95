package csvfile

import (
	"bytes"
	"cmp"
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
	// headerLine is the line that the user has stated, if any, and footer the first that is left out, or 0.
	headerLine, footer int
	layout
	header grid.Header
	// refused has the unquoted fields that are an error.
	refused []string
	// special is nil until the file has been searched.
	special *specialBytes
}

// NewReader returns a reader for a .csv file. It detects the separator, and assumes commas if nothing suggests another.
func NewReader(src *codec.Source) codec.Reader { return &reader{source: src, byExtension: ','} }

// NewTSVReader is [NewReader] for a .tsv file, in which it assumes tabs.
func NewTSVReader(src *codec.Source) codec.Reader { return &reader{source: src, byExtension: '\t'} }

func (r *reader) Describe(ctx context.Context) (schema dataset.Schema, err error) {
	if r.headerLine, err = r.statedHeaderLine(); err != nil {
		return schema, err
	}
	if err = r.findFooterAndLayout(ctx); err != nil || r.err != nil {
		return schema, r.advise(cmp.Or(err, r.err))
	}
	r.header, err = r.rows.Header(r.source, r.headerLine)
	if err != nil {
		return schema, codec.AtLine(r.header.Line, err)
	}
	if r.refused, err = r.findRefusedMarkers(ctx); err != nil {
		return schema, err
	}
	schema = r.header.Schema(r.source, r.rows)
	schema.DecimalComma, schema.Warnings = r.separator != ',', append(schema.Warnings, r.warnOfMarkers()...)
	for _, find := range []func(context.Context) (ambiguity, error){r.checkEscapes, r.checkQuotes} {
		switch found, err := find(ctx); {
		case err != nil:
			return schema, err
		case found.line > 0 && r.source.Copied:
			return schema, codec.AtLine(found.line, errors.New(found.advice))
		case found.line > 0:
			schema.Warnings = append(schema.Warnings,
				fmt.Sprintf("%s, line %d: %s", r.source.Path, found.line, found.advice))
		}
	}
	if r.rows.MayBePartial() {
		schema.Rows = max(schema.Rows, r.source.Content.Size()*schema.Rows/int64(r.size))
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

// readRecords calls visit for each record between the header and the footer, and then checks that the last is no
// total. It calls next to advance the splitter by one record.
func (r *reader) readRecords(ctx context.Context, next, visit func(*splitter) error) error {
	last, err := r.eachRecord(ctx, next, visit)
	if err != nil || len(last.text) == 0 {
		return err
	}
	return r.checkTotal(ctx, last.line, last.text)
}

// rawRecord is the text of a record, and the line that it starts on.
type rawRecord struct {
	text []byte
	line int
}

func (r *reader) eachRecord(ctx context.Context, next, visit func(*splitter) error) (last rawRecord, err error) {
	text, err := r.source.OpenText(ctx)
	if err != nil {
		return last, err
	}
	defer text.Close()
	s := &splitter{text: text, fieldSyntax: r.fieldSyntax}
	for s.line < r.header.Line && err == nil {
		err = s.next()
	}
	if err == nil {
		s.refuse(r.refused)
		last.line, err = r.readBody(s, next, visit)
	}
	if err != nil {
		return last, codec.AtLine(s.line, r.advise(err))
	}
	last.text = s.kept
	return last, nil
}

// readBody returns the line of the last record, whose text it leaves in s.kept.
func (r *reader) readBody(s *splitter, next, visit func(*splitter) error) (keptLine int, err error) {
	headerText, width := string(s.raw), len(r.rows[0].Cells)
	for {
		lastLine := s.linesRead
		err := next(s)
		for err == nil && s.isBlank(width) {
			err = next(s)
		}
		switch {
		case r.inFooter(s.line), err != nil && errors.Is(err, io.EOF):
			return keptLine, nil
		case err != nil:
		case s.width != width:
			err = r.errWidth(s, width)
		case width == 1:
			err = visitEmptyLines(s, lastLine+1, visit)
		case string(bytes.TrimPrefix(s.raw, []byte("\uFEFF"))) == headerText:
			err = errors.New("the header is repeated")
		}
		if err == nil {
			s.kept, keptLine = s.raw, s.line
			err = visit(s)
		}
		if err != nil {
			return 0, err
		}
	}
}

// visitEmptyLines passes NULL for each line from first up to the current record. In a file of one column, an empty
// line is the only way to write it.
func visitEmptyLines(s *splitter, first int, visit func(*splitter) error) error {
	line, cells := s.line, s.cells
	for s.line = first; s.line < line; s.line++ {
		s.cells = value.Row(value.Value{})
		if err := visit(s); err != nil {
			return err
		}
	}
	s.cells = cells
	return nil
}

func (r *reader) errWidth(s *splitter, want int) error {
	got, model := s.width, fmt.Sprintf("the header on line %d", r.header.Line)
	if r.header.Line == 0 {
		model = fmt.Sprintf("line %d", r.rows[0].Line)
	}
	option := r.source.Option
	switch {
	case r.escapes == noEscapes && bytes.Contains(s.raw, []byte(`\"`)):
		return fmt.Errorf(`%d fields, where %s has %d: if \" stands for a quote, use %s`,
			got, model, want, option("escape", dataset.Backslash))
	case r.unquoted && r.source.Quote == "" && bytes.Contains(s.raw, []byte(`"`)):
		return fmt.Errorf("%d fields, where %s has %d: if fields are quoted as in CSV, use %s %s",
			got, model, want, option("quote", dataset.DoubleQuote), option("escape", dataset.None))
	case got < want && r.source.SkipFooter != nil:
		return fmt.Errorf("too few fields: %d, where %s has %d", got, model, want)
	case got < want:
		return fmt.Errorf("too few fields: %d, where %s has %d; if a footer starts here, leave it out as with %s",
			got, model, want, option("skip-footer", "1"))
	}
	return fmt.Errorf("too many fields: %d, where %s has %d: quote any value that holds %q, "+
		"or give the header's line as with %s", got, model, want, r.separator, option("header", "2"))
}
