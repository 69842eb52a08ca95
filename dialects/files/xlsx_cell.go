package files

import (
	"cmp"
	"encoding/xml"
	"errors"
	"strconv"

	"github.com/reconcile/reconcile/reconcile/value"
)

var errCell = errors.New("damaged workbook: a cell has no valid value or place")

// sheetRow collects the cells of one row after another.
type sheetRow struct {
	book   *workbook
	parser *xmlParser
	// number and column count from 1, and are those of the latest cell.
	number, column int
	cells          []value.Value
	// held has the bytes of cells, and stored and formula those of the latest cell as the file spells it.
	held, stored, formula []byte
}

func (r *sheetRow) readCell(start xml.StartElement) error {
	if start.Name.Local != "c" {
		return nil
	}
	column := cmp.Or(columnOf(attribute(start, "r")), r.column+1)
	if column <= r.column || column > maxColumns {
		return errCell
	}
	r.column, r.stored, r.formula = column, r.stored[:0], r.formula[:0]
	inline := false
	err := r.parser.content(nil, func(e xml.StartElement) (err error) {
		switch e.Name.Local {
		case "v":
			r.stored, err = appendCellText(r.stored, r.parser)
		case "is":
			inline = true
			r.stored, err = appendRichText(r.stored, r.parser)
		case "f":
			r.formula, err = r.parser.appendText(append(r.formula, '='))
		}
		return err
	})
	storedAs := attribute(start, "t")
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
	cell, err := r.cell(storedAs, attribute(start, "s"))
	for len(r.cells) < column-1 {
		r.cells = append(r.cells, value.Value{})
	}
	r.cells = append(r.cells, cell)
	r.parser.limiter.taken += len(cell.Bytes) // A shared string may fill every cell.
	if r.parser.limiter.taken > maxRecord {
		return errRecordSize
	}
	return err
}

// cell returns the value of r.stored, given its cell's type and style.
func (r *sheetRow) cell(storedAs, styleIndex string) (cell value.Value, err error) {
	start := len(r.held)
	switch storedAs {
	case "s":
		index, err := strconv.Atoi(string(r.stored))
		text, found := r.book.sharedString(index)
		if err != nil || !found {
			return cell, errCell
		}
		return value.Value{Kind: stringKind(text), Bytes: text}, nil
	case "b":
		cell.Kind, r.held = value.Bool, strconv.AppendBool(r.held, string(r.stored) == "1" || string(r.stored) == value.True)
	case "", "n":
		style := plainStyle
		if i, _ := strconv.Atoi(cmp.Or(styleIndex, "0")); 0 <= i && i < len(r.book.styles) {
			style = r.book.styles[i]
		}
		cell.Kind, r.held, err = r.book.appendNumber(r.held, r.stored, style)
	case "d":
		if t, kind := value.ParseTime(r.stored); kind != value.Null {
			cell.Kind, r.held = kind, value.AppendTime(r.held, t, kind)
			break
		}
		fallthrough
	default:
		cell.Kind, r.held = stringKind(r.stored), append(r.held, r.stored...)
	}
	cell.Bytes = r.held[start:]
	return cell, err
}

// columnOf returns the column of a reference such as B7, or 0 if it has none.
func columnOf(reference string) int {
	column := 0
	for i := 0; i < len(reference) && column <= maxColumns && 'A' <= reference[i] && reference[i] <= 'Z'; i++ {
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
