package filetest

import (
	"archive/zip"
	"fmt"
	"io"
	"strings"
	"testing"
)

// Workbook is the XML of an XLSX file that a test cares about.
type Workbook struct {
	// Properties goes into the workbook element, and Strings into the table of shared strings.
	Properties, Strings string
	// Sheets holds the rows of sheets named s1, s2 and so on.
	Sheets []string
}

// Parts returns the workbook's documents by their names in the archive. Its cell styles are, from 0: general,
// integer, date, date and time, time, elapsed time, and a number with a unit.
func (b Workbook) Parts() map[string]string {
	var sheets, links string
	parts := map[string]string{
		"_rels/.rels": `<Relationships><Relationship Type="x/officeDocument" Target="/xl/workbook.xml"/>` +
			`</Relationships>`,
		"xl/text.xml": "<sst>" + b.Strings + "</sst>",
		"xl/styles.xml": `<s><numFmts><numFmt numFmtId="164" formatCode="[$-407]dd\.mm\.yy hh:mm"/>` +
			`<numFmt numFmtId="165" formatCode="[Red]0 &quot;days&quot;"/></numFmts>` +
			`<cellStyleXfs><xf numFmtId="14"/></cellStyleXfs><cellXfs>` +
			`<xf/><xf numFmtId="1"/><xf numFmtId="14"/><xf numFmtId="164"/>` +
			`<xf numFmtId="21"/><xf numFmtId="46"/><xf numFmtId="165"/></cellXfs></s>`,
	}
	for i, rows := range b.Sheets {
		sheets += fmt.Sprintf(`<sheet name="s%d" r:id="r%[1]d"/>`, i+1)
		links += fmt.Sprintf(`<Relationship Id="r%d" Type="x/worksheet" Target="%[1]d.xml"/>`, i+1)
		parts[fmt.Sprintf("xl/%d.xml", i+1)] = "<worksheet><sheetData>" + rows + "</sheetData></worksheet>"
	}
	parts["xl/workbook.xml"] = "<workbook>" + b.Properties + "<sheets>" + sheets + "</sheets></workbook>"
	parts["xl/_rels/workbook.xml.rels"] = "<Relationships>" + links +
		`<Relationship Type="x/styles" Target="styles.xml"/>` +
		`<Relationship Type="x/sharedStrings" Target="text.xml"/></Relationships>`
	return parts
}

// Zip returns the content of the XLSX file.
func (b Workbook) Zip(t testing.TB) string {
	t.Helper()
	var content strings.Builder
	archive := zip.NewWriter(&content)
	for name, text := range b.Parts() {
		part, err := archive.Create(name)
		if err == nil {
			_, err = io.WriteString(part, text)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return content.String()
}

// TextRow returns a row of text cells, in which "" is an empty cell.
func TextRow(cells ...string) string {
	var row string
	for _, text := range cells {
		if text == "" {
			row += "<c/>"
		} else {
			row += `<c t="inlineStr"><is><t>` + text + "</t></is></c>"
		}
	}
	return "<row>" + row + "</row>"
}
