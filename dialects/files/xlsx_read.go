package files

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/value"
)

// maxSheetRows is the format's own limit.
const maxSheetRows = 1 << 20

var (
	errSheetRows = fmt.Errorf("a sheet cannot have more than %d rows", maxSheetRows)
	errSampled   = errors.New("the sample is complete")
)

// xlsxReader reads the XML of a sheet itself: excelize's streaming reader tells
// neither a date from a number nor a number from text.
type xlsxReader struct {
	source *source
	book   *workbook
	sheet  sheet
	header header
}

func newXLSXReader(src *source) reader { return &xlsxReader{source: src} }

func (r *xlsxReader) describe(ctx context.Context) (schema reconcile.Schema, err error) {
	file, err := openArchive(r.source.Path)
	if err != nil {
		return schema, err
	}
	defer file.Close()
	if r.book, err = file.readWorkbook(ctx); err != nil {
		return schema, err
	}
	sheets, err := r.candidates()
	if err != nil {
		return schema, err
	}
	// Take the first sheet that has several columns, and so is no cover page, or else the first with anything.
	var rows sample
	for _, sheet := range sheets {
		found, err := r.sample(ctx, file, sheet)
		if err != nil {
			return schema, err
		}
		if len(rows) == 0 || len(found) > 0 && found[0].filled > 1 {
			r.sheet, rows = sheet, found
		}
		if len(rows) > 0 && rows[0].filled > 1 {
			break
		}
	}
	if len(sheets) > 1 {
		schema.Warnings = []string{fmt.Sprintf("%s has %d sheets, and only %q was read: name one after a #", r.source.Path, len(sheets), r.sheet.name)}
	}
	if r.header, err = rows.header(); err != nil {
		return schema, r.sheet.atRow(r.header.line, err)
	}
	schema.Columns, schema.Rows, schema.Identity = untypedColumns(r.header.names), int64(max(len(rows)-1, 0)), r.sheet.name
	if len(rows) > sampleRows-maxTitleRows {
		const packedCellBytes = 6
		schema.Rows = max(schema.Rows, r.source.info.Size()/int64(packedCellBytes*len(rows[0].cells)))
	}
	return schema, nil
}

// candidates returns the sheet that was named, or else the visible ones.
func (r *xlsxReader) candidates() ([]sheet, error) {
	var sheets []sheet
	var names []string
	for _, sheet := range r.book.sheets {
		if names = append(names, sheet.name); strings.EqualFold(sheet.name, r.source.Part) || r.source.Part == "" && !sheet.hidden {
			sheets = append(sheets, sheet)
		}
	}
	if sheets == nil {
		return nil, fmt.Errorf("no such sheet: the workbook has %q", names)
	}
	return sheets, nil
}

// sample returns the first rows of a sheet from its header on, all equally long.
func (r *xlsxReader) sample(ctx context.Context, file archive, sheet sheet) (sample, error) {
	var rows sample
	width := 0
	err := r.book.readRows(ctx, file, sheet, func(number int, cells []value.Value) error {
		rows.add(number, cells)
		if width = max(width, len(cells)); len(rows) == sampleRows {
			return errSampled
		}
		return nil
	})
	if err != nil && !errors.Is(err, errSampled) {
		return nil, err
	}
	for i, row := range rows {
		rows[i].cells = slices.Concat(row.cells, make([]string, width-len(row.cells)))
	}
	return rows.fromHeader(), nil
}

func (r *xlsxReader) scan(ctx context.Context, wanted []int, sink reconcile.Sink) error {
	emit := picking(wanted, sink)
	file, err := openArchive(r.source.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	return r.book.readRows(ctx, file, r.sheet, func(number int, cells []value.Value) error {
		if number <= r.header.line {
			return nil
		}
		record, err := r.header.record(cells)
		if err != nil {
			return err
		}
		return emit(record)
	})
}

func (s sheet) atRow(number int, err error) error {
	return fmt.Errorf("sheet %q, row %d: %w", s.name, number, err)
}

// readRows passes on each row that has a value, up to its last one.
func (b *workbook) readRows(ctx context.Context, file archive, s sheet, visit func(number int, cells []value.Value) error) error {
	row := &sheetRow{book: b}
	readCell := row.readCell
	err := file.parse(ctx, s.part, func(p *xmlParser) error {
		row.parser = p
		return p.each([]string{"sheetData", "row"}, func(start xml.StartElement) error {
			stated, _ := strconv.Atoi(attribute(start, "r"))
			if row.number = max(row.number+1, stated); row.number > maxSheetRows {
				return errSheetRows
			}
			row.column, row.cells, row.held = 0, row.cells[:0], row.held[:0]
			if err := p.content(nil, readCell); err != nil || len(row.cells) == 0 {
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
