package xlsxfile

import (
	"cmp"
	"encoding/xml"
	"errors"
	"strconv"

	"github.com/reconcile/reconcile/dialects/files/internal/codec"
	"github.com/reconcile/reconcile/dialects/files/internal/xmltext"
	"github.com/reconcile/reconcile/reconcile/value"
)

var errCell = errors.New("damaged workbook: a cell has no valid value or place")

// sheetRow collects the cells of the row that is being read.
type sheetRow struct {
	book   *workbook
	parser *xmltext.Parser
	// number and column count from 1, and are those of the latest cell.
	number, column int
	cells          []value.Value
	// cellBytes backs the values in cells. stored and formula are the text of the latest cell as the file has it.
	cellBytes, stored, formula []byte
}

func (r *sheetRow) readCell(start xml.StartElement) error {
	if start.Name.Local != "c" {
		return nil
	}
	column := cmp.Or(columnOf(xmltext.Attribute(start, "r")), r.column+1)
	if column <= r.column || column > codec.MaxColumns {
		return errCell
	}
	r.column, r.stored, r.formula = column, r.stored[:0], r.formula[:0]
	inline := false
	err := r.parser.Content(nil, func(e xml.StartElement) (err error) {
		switch e.Name.Local {
		case "v":
			if !inline { // Some writers repeat an inline string here.
				r.stored, err = appendCellText(r.stored, r.parser)
			}
		case "is":
			inline = true
			r.stored, err = appendRichText(r.stored[:0], r.parser)
		case "f":
			r.formula, err = r.parser.AppendText(append(r.formula, '='))
		}
		return err
	})
	storedAs := xmltext.Attribute(start, "t")
	if err == nil && len(r.stored) == 0 && !inline && storedAs != "str" {
		if len(r.formula) == 0 {
			return nil
		}
		// A formula that was never calculated is most often text that began with =.
		r.stored, storedAs = append(r.stored, r.formula...), "str"
	}
	if err != nil {
		return err
	}
	cell, err := r.cell(storedAs, xmltext.Attribute(start, "s"))
	for len(r.cells) < column-1 {
		r.cells = append(r.cells, value.Value{})
	}
	r.cells = append(r.cells, cell)
	r.parser.Limiter.Count(len(cell.Bytes)) // One long shared string may be used by every cell.
	if r.parser.Limiter.Exceeded() {
		return codec.ErrRecordSize
	}
	return err
}

// cell returns the value of r.stored, given its cell's type and style.
func (r *sheetRow) cell(storedAs, styleIndex string) (cell value.Value, err error) {
	start := len(r.cellBytes)
	switch storedAs {
	case "s":
		index, err := strconv.Atoi(string(r.stored))
		text, found := r.book.sharedString(index)
		if err != nil || !found {
			return cell, errCell
		}
		return value.Value{Kind: codec.StringKind(text), Bytes: text}, nil
	case "b":
		truth := string(r.stored) == "1" || string(r.stored) == value.True
		cell.Kind, r.cellBytes = value.Bool, strconv.AppendBool(r.cellBytes, truth)
	case "", "n":
		style := plainStyle
		i, _ := strconv.Atoi(cmp.Or(styleIndex, "0"))
		if 0 <= i && i < len(r.book.styles) {
			style = r.book.styles[i]
		}
		cell.Kind, r.cellBytes, err = r.book.appendNumber(r.cellBytes, r.stored, style)
	case "d":
		t, kind := value.ParseTime(r.stored)
		if kind != value.Null {
			cell.Kind, r.cellBytes = kind, value.AppendTime(r.cellBytes, t, kind)
			break
		}
		fallthrough
	default:
		cell.Kind, r.cellBytes = codec.StringKind(r.stored), append(r.cellBytes, r.stored...)
	}
	cell.Bytes = r.cellBytes[start:]
	return cell, err
}

// columnOf returns the column of a reference such as B7, or 0 if it has none.
func columnOf(reference string) int {
	column := 0
	for i := 0; i < len(reference) && column <= codec.MaxColumns && 'A' <= reference[i] && reference[i] <= 'Z'; i++ {
		column = column*26 + int(reference[i]-'A') + 1
	}
	return column
}

func columnName(column int) string {
	if column == 0 {
		return ""
	}
	return columnName((column-1)/26) + string(rune('A'+(column-1)%26))
}
