package xlsxfile

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/reconcile/reconcile/dialects/files/internal/codec"
	"github.com/reconcile/reconcile/dialects/files/internal/grid"
	"github.com/reconcile/reconcile/dialects/files/internal/xmltext"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// maxSheetRows is the format's own limit.
const maxSheetRows = 1 << 20

var (
	errSheetRows  = fmt.Errorf("a sheet cannot have more than %d rows", maxSheetRows)
	errSampleFull = errors.New("the sample is complete")
)

// reader parses the XML of a sheet itself, because the streaming reader of the excelize library tells neither a date
// from a number nor a number from text.
type reader struct {
	source *codec.Source
	book   *workbook
	sheet  sheet
	header grid.Header
	// rows is the sample, and footer the number of the first row that is left out at the end, or 0.
	rows   grid.Sample
	footer int
}

// NewReader returns a reader for a workbook.
func NewReader(src *codec.Source) codec.Reader { return &reader{source: src} }

func (r *reader) Describe(ctx context.Context) (schema dataset.Schema, err error) {
	file, err := openArchive(r.source.Content)
	if err != nil {
		return schema, err
	}
	defer file.Close()
	r.book, err = file.readWorkbook(ctx)
	if err != nil {
		return schema, err
	}
	sheets, err := r.candidates()
	if err != nil {
		return schema, err
	}
	// Take the first sheet that has several columns, and so is not a cover page, or else the first that is not empty.
	var rows grid.Sample
	for _, sheet := range sheets {
		found, err := r.sample(ctx, file, sheet)
		if err != nil {
			return schema, err
		}
		if len(rows) == 0 || len(found) > 0 && found[0].Filled > 1 {
			r.sheet, rows = sheet, found
		}
		if len(rows) > 0 && rows[0].Filled > 1 {
			break
		}
	}
	if r.footer, err = r.findFooter(ctx, file); err != nil {
		return schema, err
	}
	r.rows = rows.Above(r.footer)
	r.header, err = r.rows.Header(r.source, r.source.Header)
	if err != nil {
		return schema, r.sheet.atRow(r.header.Line, err)
	}
	schema = r.header.Schema(r.source, r.rows)
	schema.Identity = r.sheet.name
	if len(sheets) > 1 {
		schema.Warnings = append(schema.Warnings, fmt.Sprintf(
			"%s has %d sheets, and only %q was read: name one after a #", r.source.Path, len(sheets), r.sheet.name))
	}
	if r.rows.MayBePartial() {
		const compressedCellBytes = 6
		schema.Rows = max(schema.Rows, r.source.Content.Size()/int64(compressedCellBytes*len(rows[0].Cells)))
	}
	return schema, nil
}

// findFooter counts the rows to leave out back from the last that has a value.
func (r *reader) findFooter(ctx context.Context, file archive) (first int, err error) {
	skipped := r.source.SkipFooter
	if skipped == nil || *skipped == 0 || r.sheet.part == "" {
		return 0, nil
	}
	err = r.book.readRows(ctx, file, r.sheet, func(number int, _ []value.Value) error {
		first = max(number-*skipped+1, 1)
		return nil
	})
	return first, err
}

// candidates returns the sheet that was named, or else the visible ones.
func (r *reader) candidates() ([]sheet, error) {
	var sheets []sheet
	var names []string
	for _, sheet := range r.book.sheets {
		names = append(names, sheet.name)
		if strings.EqualFold(sheet.name, r.source.Part) || r.source.Part == "" && !sheet.hidden {
			sheets = append(sheets, sheet)
		}
	}
	if sheets == nil {
		return nil, fmt.Errorf("no such sheet: the workbook has %q", names)
	}
	return sheets, nil
}

// sample returns the first rows of a sheet from its header on, all equally long.
func (r *reader) sample(ctx context.Context, file archive, sheet sheet) (grid.Sample, error) {
	var rows grid.Sample
	err := r.book.readRows(ctx, file, sheet, func(number int, cells []value.Value) error {
		if number < r.source.Header {
			return nil
		}
		rows.Add(number, cells)
		if len(rows) == grid.SampleRows {
			return errSampleFull
		}
		return nil
	})
	if err != nil && !errors.Is(err, errSampleFull) {
		return nil, err
	}
	rows.Pad()
	return rows.FromHeader(r.source.Header), nil
}

func (r *reader) Scan(ctx context.Context, wanted []int, sink dataset.Sink) error {
	emit := codec.Project(wanted, sink)
	var lastNumber int
	var last value.Cells
	err := r.readBody(ctx, func(number int, cells []value.Value) error {
		lastNumber, last = number, last[:0]
		for i, cell := range cells {
			if cell.Kind.Textual() && slices.Contains(r.source.Null, string(cell.Bytes)) {
				cells[i] = value.Value{}
			}
			last = last.Append(cell.Kind, cell.Bytes)
		}
		record, err := r.header.Record(cells)
		if err != nil {
			return err
		}
		return emit(record)
	})
	if err != nil {
		return err
	}
	scan := func(visit func(int, []value.Value)) error {
		return r.readBody(ctx, func(number int, cells []value.Value) error {
			visit(number, cells)
			return nil
		})
	}
	return r.header.CheckTotal(r.source, r.rows, grid.NewRow(lastNumber, last.Values(nil)), scan, r.sheet.atRow)
}

// readBody calls visit for each row between the header and the footer.
func (r *reader) readBody(ctx context.Context, visit func(number int, cells []value.Value) error) error {
	file, err := openArchive(r.source.Content)
	if err != nil {
		return err
	}
	defer file.Close()
	return r.book.readRows(ctx, file, r.sheet, func(number int, cells []value.Value) error {
		if number <= r.header.Line || r.footer > 0 && number >= r.footer {
			return nil
		}
		return visit(number, cells)
	})
}

func (s sheet) atRow(number int, err error) error {
	return fmt.Errorf("sheet %q, row %d: %w", s.name, number, err)
}

// readRows calls visit for each row that has a value, with the cells up to the row's last value.
func (b *workbook) readRows(
	ctx context.Context, file archive, s sheet, visit func(number int, cells []value.Value) error,
) error {
	row := &sheetRow{book: b}
	readCell := row.readCell
	err := file.parse(ctx, s.part, func(p *xmltext.Parser) error {
		row.parser = p
		return p.Each([]string{"sheetData", "row"}, func(start xml.StartElement) error {
			stated, _ := strconv.Atoi(xmltext.Attribute(start, "r"))
			row.number = max(row.number+1, stated)
			if row.number > maxSheetRows {
				return errSheetRows
			}
			row.column, row.cells, row.cellBytes = 0, row.cells[:0], row.cellBytes[:0]
			err := p.Content(nil, readCell)
			if err != nil || len(row.cells) == 0 {
				return err
			}
			return visit(row.number, row.cells)
		})
	})
	if err != nil {
		return s.atRow(max(row.number, 1), err)
	}
	return nil
}
