package xlsxfile

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"math"
	"strconv"
	"time"
	"unicode/utf16"

	"github.com/klauspost/compress/zip"

	"github.com/reconcile/reconcile/dialects/files/internal/codec"
	"github.com/reconcile/reconcile/dialects/files/internal/xmltext"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

const (
	// Excel keeps this many UTF-16 units of a cell's text, and this many digits of a number.
	maxCellText   = 32767
	maxCellDigits = 15

	openXML        = "http://schemas.openxmlformats.org/"
	sheetNamespace = ` xmlns="` + openXML + `spreadsheetml/2006/main"`
	relations      = openXML + "officeDocument/2006/relationships"
	sheetType      = "application/vnd.openxmlformats-officedocument.spreadsheetml."
	linksStart     = `<Relationships xmlns="` + openXML + `package/2006/relationships">`
)

// workbookParts is a workbook up to the rows of its one sheet. The styles are in the order of [numberStyle].
var workbookParts = []struct{ name, content string }{
	{"[Content_Types].xml", `<Types xmlns="` + openXML + `package/2006/content-types">` +
		`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
		`<Default Extension="xml" ContentType="application/xml"/>` +
		`<Override PartName="/xl/workbook.xml" ContentType="` + sheetType + `sheet.main+xml"/>` +
		`<Override PartName="/xl/styles.xml" ContentType="` + sheetType + `styles+xml"/>` +
		`<Override PartName="/xl/worksheets/sheet1.xml" ContentType="` + sheetType + `worksheet+xml"/></Types>`},
	{"_rels/.rels", linksStart + `<Relationship Id="rId1" Type="` + relations +
		`/officeDocument" Target="xl/workbook.xml"/></Relationships>`},
	{"xl/_rels/workbook.xml.rels", linksStart +
		`<Relationship Id="rId1" Type="` + relations + `/worksheet" Target="worksheets/sheet1.xml"/>` +
		`<Relationship Id="rId2" Type="` + relations + `/styles" Target="styles.xml"/></Relationships>`},
	{"xl/workbook.xml", `<workbook` + sheetNamespace + ` xmlns:r="` + relations + `">` +
		`<sheets><sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets></workbook>`},
	{"xl/styles.xml", `<styleSheet` + sheetNamespace + `><numFmts count="2">` +
		`<numFmt numFmtId="164" formatCode="yyyy-mm-dd"/><numFmt numFmtId="165" formatCode="yyyy-mm-dd hh:mm:ss"/>` +
		`</numFmts>` +
		`<fonts count="1"><font><sz val="11"/><name val="Calibri"/></font></fonts>` +
		`<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/>` +
		`</fill></fills>` +
		`<borders count="1"><border/></borders><cellStyleXfs count="1"><xf/></cellStyleXfs><cellXfs count="4">` +
		`<xf numFmtId="0"/>` +
		`<xf numFmtId="164" applyNumberFormat="1"/><xf numFmtId="165" applyNumberFormat="1"/>` +
		`<xf numFmtId="21" applyNumberFormat="1"/></cellXfs>` +
		`<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`},
	{"xl/worksheets/sheet1.xml", `<worksheet` + sheetNamespace +
		`><sheetFormatPr defaultColWidth="20" defaultRowHeight="15"/><sheetData>`},
}

// encoder writes the XML itself, because the excelize library cuts every float to 15 digits, dates and times
// included, and replaces control characters, without an error.
type encoder struct {
	archive *zip.Writer
	sheet   io.Writer
	columns []dataset.Column
	// letters names each column as a reference does.
	letters       []string
	rows          int
	size          int64
	line          bytes.Buffer
	text, escaped []byte
}

// NewEncoder returns an encoder of a workbook with one sheet, and writes everything up to the first row of data.
func NewEncoder(out io.Writer, columns []dataset.Column, _ codec.EncoderOptions) (codec.Encoder, error) {
	if len(columns) > codec.MaxColumns {
		return nil, codec.ErrColumns
	}
	e := &encoder{archive: zip.NewWriter(out), columns: columns}
	for _, part := range workbookParts {
		var err error
		e.sheet, err = e.archive.Create(part.name)
		if err != nil {
			return nil, err
		}
		if err := e.send([]byte(xml.Header + part.content)); err != nil {
			return nil, err
		}
	}
	if len(columns) == 0 {
		return e, nil
	}
	for i := range columns {
		e.letters = append(e.letters, columnName(i+1))
	}
	return e, e.Write(codec.NameCells(columns))
}

func (e *encoder) send(text []byte) error {
	e.size += int64(len(text))
	if e.size > maxWorkbook {
		return errWorkbookSize
	}
	_, err := e.sheet.Write(text)
	return err
}

func (e *encoder) Write(row value.Cells) error {
	e.rows++
	if e.rows > maxSheetRows {
		return fmt.Errorf("%w: write CSV or Parquet instead", errSheetRows)
	}
	number := strconv.Itoa(e.rows)
	e.line.Reset()
	xmltext.WriteStrings(&e.line, `<row r="`, number, `">`)
	for i, v := range row.All() {
		if v.Kind == value.Null {
			continue
		}
		xmltext.WriteStrings(&e.line, `<c r="`, e.letters[i], number, `" `)
		if err := e.writeCell(v); err != nil {
			return fmt.Errorf("column %q: %w", e.columns[i].Name, err)
		}
	}
	xmltext.WriteStrings(&e.line, "</row>")
	return e.send(e.line.Bytes())
}

// writeCell writes the rest of a cell, after its reference. A value that Excel would round is written as text.
func (e *encoder) writeCell(v value.Value) error {
	e.text = codec.AppendValidText(e.text[:0], v)
	var attributes string
	serial, style := serialOf(v)
	switch {
	case v.Kind == value.Bool:
		attributes, e.text = `t="b"`, append(e.text[:0], '0')
		if string(v.Bytes) == value.True {
			e.text[0] = '1'
		}
	case v.Kind.Numeric() && cellKeepsExactly(v.Kind, e.text):
		attributes = `t="n"`
	case style != plainStyle:
		attributes, e.text = `s="`+strconv.Itoa(int(style))+`"`, value.AppendFloat(e.text[:0], serial, 64)
	default:
		return e.writeText()
	}
	xmltext.WriteStrings(&e.line, attributes, "><v>", string(e.text), "</v></c>")
	return nil
}

func (e *encoder) writeText() error {
	if len(e.text) > maxCellText && len(utf16.Encode(bytes.Runes(e.text))) > maxCellText {
		return fmt.Errorf("a cell cannot hold more than %d characters: write CSV or Parquet instead", maxCellText)
	}
	e.escaped = xmltext.EscapeHex(e.escaped[:0], e.text, func(_ int, r rune) bool { return xmltext.IsChar(r) })
	xmltext.WriteStrings(&e.line, `t="inlineStr"><is><t xml:space="preserve">`)
	_ = xml.EscapeText(&e.line, e.escaped) // A buffer takes everything.
	xmltext.WriteStrings(&e.line, "</t></is></c>")
	return nil
}

// cellKeepsExactly reports whether a spreadsheet keeps a number exactly.
func cellKeepsExactly(kind value.Kind, text []byte) bool {
	f, err := strconv.ParseFloat(string(text), 64)
	if err != nil || !value.IsNumber(text) {
		return false
	}
	digits := value.SignificantDigits(text)
	return digits == 0 || math.Abs(f) >= 1e-307 && (kind != value.Number || digits <= maxCellDigits)
}

// serialOf returns a date or a time as a count of days, with the style that shows it. The style is plainStyle for
// any other value, and for one that would not be read back exactly.
func serialOf(v value.Value) (float64, numberStyle) {
	switch v.Kind {
	case value.Time:
		clock, ok := v.TimeOfDay()
		if ok && clock%time.Millisecond == 0 {
			return float64(clock) / float64(day), clockStyle
		}
	case value.Date, value.Timestamp:
		t, ok := v.Time()
		serial := float64(t.UnixMilli()+unixEpochSerial*day.Milliseconds()) / float64(day.Milliseconds())
		switch {
		case !ok || serial < falseLeapDay+1 || t.Nanosecond()%1e6 != 0:
		case v.Kind == value.Date:
			return serial, dateStyle
		default:
			return serial, dateTimeStyle
		}
	default:
	}
	return 0, plainStyle
}

func (e *encoder) Finish() error {
	if err := e.send([]byte("</sheetData></worksheet>")); err != nil {
		return err
	}
	return e.archive.Close()
}
