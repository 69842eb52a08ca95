package files_test

import (
	"archive/zip"
	"fmt"
	"io"
	"strings"
	"testing"
)

// book is the parts of a workbook that a test cares about.
type book struct {
	properties, strings string
	// sheets holds the rows of sheets named s1, s2 and so on.
	sheets []string
}

// Its cell styles are: general, 0, date, date and time, time, elapsed time, and a number with a unit.
func (b book) parts() map[string]string {
	var sheets, links string
	parts := map[string]string{
		"_rels/.rels": `<Relationships><Relationship Type="x/officeDocument" Target="/xl/workbook.xml"/></Relationships>`,
		"xl/text.xml": "<sst>" + b.strings + "</sst>",
		"xl/styles.xml": `<s><numFmts><numFmt numFmtId="164" formatCode="[$-407]dd\.mm\.yy hh:mm"/>` +
			`<numFmt numFmtId="165" formatCode="[Red]0 &quot;days&quot;"/></numFmts><cellStyleXfs><xf numFmtId="14"/></cellStyleXfs><cellXfs>` +
			`<xf/><xf numFmtId="1"/><xf numFmtId="14"/><xf numFmtId="164"/><xf numFmtId="21"/><xf numFmtId="46"/><xf numFmtId="165"/></cellXfs></s>`,
	}
	for i, rows := range b.sheets {
		sheets += fmt.Sprintf(`<sheet name="s%d" r:id="r%[1]d"/>`, i+1)
		links += fmt.Sprintf(`<Relationship Id="r%d" Type="x/worksheet" Target="%[1]d.xml"/>`, i+1)
		parts[fmt.Sprintf("xl/%d.xml", i+1)] = "<worksheet><sheetData>" + rows + "</sheetData></worksheet>"
	}
	parts["xl/workbook.xml"] = "<workbook>" + b.properties + "<sheets>" + sheets + "</sheets></workbook>"
	parts["xl/_rels/workbook.xml.rels"] = "<Relationships>" + links +
		`<Relationship Type="x/styles" Target="styles.xml"/><Relationship Type="x/sharedStrings" Target="text.xml"/></Relationships>`
	return parts
}

func (b book) zip(t testing.TB) string {
	t.Helper()
	var content strings.Builder
	archive := zip.NewWriter(&content)
	for name, text := range b.parts() {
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

func textRow(cells ...string) string {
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

func TestXLSXCells(t *testing.T) {
	for _, c := range []struct{ cell, properties, want string }{
		{cell: `<c s="1"><v>41.25</v></c>`, want: "number:41.25"},
		{cell: `<c><v>41.399999999999999</v></c>`, want: "number:41.4"},
		{cell: `<c><v>0.30000000000000004</v></c>`, want: "number:0.30000000000000004"},
		{cell: `<c><v>9007199254740993</v></c>`, want: "number:9007199254740993"},
		{cell: `<c><v>0.12345678901234567890123</v></c>`, want: "number:0.12345678901234567890123"},
		{cell: `<c><v>1E-3</v></c>`, want: "number:0.001"},
		{cell: `<c s="6"><v>45306</v></c>`, want: "number:45306"},
		{cell: `<c s="2"><v>45306</v></c>`, want: "date:2024-01-15"},
		{cell: `<c s="2"><v>45306.5</v></c>`, want: "timestamp:2024-01-15T12:00:00"},
		{cell: `<c s="3"><v>45306.4166666667</v></c>`, want: "timestamp:2024-01-15T10:00:00"},
		{cell: `<c s="2"><v>59</v></c>`, want: "date:1900-02-28"},
		{cell: `<c s="2"><v>61</v></c>`, want: "date:1900-03-01"},
		{cell: `<c s="2"><v>-5</v></c>`, want: "number:-5"},
		{cell: `<c s="2"><v>43844</v></c>`, properties: `<workbookPr date1904="1"/>`, want: "date:2024-01-15"},
		{cell: `<c s="4"><v>0.75</v></c>`, want: "time:18:00:00"},
		{cell: `<c s="5"><v>5.25</v></c>`, want: "time:126:00:00"},
		{cell: `<c t="d"><v>2024-01-15T10:00:00</v></c>`, want: "timestamp:2024-01-15T10:00:00"},
		{cell: `<c t="b"><v>1</v></c>`, want: "boolean:true"},
		{cell: `<c t="s"><v>1</v></c>`, want: " a\rb"},
		{cell: `<c t="e"><v>#N/A</v></c>`, want: "#N/A"},
		{cell: `<c><f>1+1</f><v>2</v></c>`, want: "number:2"},
		{cell: `<c><f>1+1</f><v/></c>`, want: "=1+1"},
		{cell: `<c t="s"><v>2</v></c>`, want: `!sheet "s1", row 2: damaged workbook`},
		{cell: `<c r="B2"><v>1</v></c><c r="A2"><v>1</v></c>`, want: "!damaged workbook"},
	} {
		b := book{
			properties: c.properties,
			strings:    "<si><t>x</t></si><si><r><t> a_x000D_</t></r><r><t>b</t></r><rPh><t>hint</t></rPh></si>",
			sheets:     []string{textRow("v") + "<row>" + c.cell + "</row>"},
		}
		if c.want[0] != '!' {
			c.want = "v / " + c.want
		}
		expect(t, save(t, "a.xlsx", b.zip(t)), c.want)
	}
}

func TestXLSXLayouts(t *testing.T) {
	const clean = "id|name / 1|Ada / 2|NULL"
	table := textRow("id", "name") + textRow("1", "Ada") + textRow("2")
	sheets := func(sheets ...string) string { return book{sheets: sheets}.zip(t) }
	expectAll(t, []layoutCase{
		{"clean", "a.xlsx", sheets(table), clean},
		{"title", "a.xlsx", sheets(textRow("People") + textRow() + table), clean},
		{"margins", "a.xlsx", sheets(textRow("", "People") + textRow("", " id", "name ") + textRow("", "1", "Ada") + textRow("") + textRow("", "2")), clean},
		{"cover sheets", "a.xlsx", sheets("", textRow("Notes")+textRow("None"), table, textRow("a", "b")), clean},
		{"named sheet", "a.xlsx#S2", sheets(textRow("a", "b"), table), clean},
		{"value without a name", "a.xlsx", sheets(table + textRow("3", "Cy", "x")), "id|name|column_3 / 1|Ada|NULL / 2|NULL|NULL / 3|Cy|x"},
		{"empty", "a.xlsx", sheets(""), ""},
		{"wrong sheet", "a.xlsx#x", sheets(table), `!no such sheet: the workbook has ["s1"]`},
		{"repeated name", "a.xlsx", sheets(textRow("a", "a")), "!row 1: the header repeats"},
		{"not a workbook", "a.xlsx", "id,name\n", "!not an XLSX workbook"},
	})
}
