package xlsxfile_test

import (
	"testing"

	"github.com/reconcile/reconcile/dialects/files/internal/filetest"
	"github.com/reconcile/reconcile/reconcile/dataset"
)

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
		{cell: `<c t="inlineStr"><v>1.0</v><is><t>1.</t></is></c>`, want: "1."},
		{cell: `<c t="inlineStr"><is><t>1.</t></is><v>1.0</v></c>`, want: "1."},
		{cell: `<c t="e"><v>#N/A</v></c>`, want: "#N/A"},
		{cell: `<c><f>1+1</f><v>2</v></c>`, want: "number:2"},
		{cell: `<c><f>1+1</f><v/></c>`, want: "=1+1"},
		{cell: `<c t="s"><v>2</v></c>`, want: `!sheet "s1", row 2: damaged workbook`},
		{cell: `<c r="B2"><v>1</v></c><c r="A2"><v>1</v></c>`, want: "!damaged workbook"},
	} {
		b := filetest.Workbook{
			Properties: c.properties,
			Strings:    "<si><t>x</t></si><si><r><t> a_x000D_</t></r><r><t>b</t></r><rPh><t>hint</t></rPh></si>",
			Sheets:     []string{filetest.TextRow("v") + "<row>" + c.cell + "</row>"},
		}
		if c.want[0] != '!' {
			c.want = "v / " + c.want
		}
		filetest.Expect(t, filetest.Save(t, "a.xlsx", b.Zip(t)), c.want)
	}
}

func TestXLSXLayouts(t *testing.T) {
	const clean = "id|name / 1|Ada / 2|NULL"
	table := filetest.TextRow("id", "name") + filetest.TextRow("1", "Ada") + filetest.TextRow("2")
	sheets := func(sheets ...string) string { return filetest.Workbook{Sheets: sheets}.Zip(t) }
	filetest.ExpectAll(t, []filetest.Case{
		{"clean", "a.xlsx", sheets(table), clean},
		{"title", "a.xlsx", sheets(filetest.TextRow("People") + filetest.TextRow() + table), clean},
		{"margins", "a.xlsx", sheets(filetest.TextRow("", "People") + filetest.TextRow("", " id", "name ") +
			filetest.TextRow("", "1", "Ada") + filetest.TextRow("") + filetest.TextRow("", "2")), clean},
		{"cover sheets", "a.xlsx", sheets("", filetest.TextRow("Notes")+filetest.TextRow("None"), table,
			filetest.TextRow("a", "b")), clean},
		{"named sheet", "a.xlsx#S2", sheets(filetest.TextRow("a", "b"), table), clean},
		{"value without a name", "a.xlsx", sheets(table + filetest.TextRow("3", "Cy", "x")),
			"id|name|column_3 / 1|Ada|NULL / 2|NULL|NULL / 3|Cy|x"},
		{"empty", "a.xlsx", sheets(""), ""},
		{"wrong sheet", "a.xlsx#x", sheets(table), `!no such sheet: the workbook has ["s1"]`},
		{"repeated name", "a.xlsx", sheets(filetest.TextRow("a", "a")), "a|a_2"},
		{"not a workbook", "a.xlsx", "id,name\n", "!not an XLSX workbook"},
	})
}

func TestXLSXOptions(t *testing.T) {
	row, one := filetest.TextRow, 1
	book := filetest.Workbook{Sheets: []string{row("7", "2") + row("8", "NA") + row("9", "3") + row("Total", "3")}}
	for want, options := range map[string]dataset.File{
		"!row 1: it is ambiguous whether this is a header": {},
		"!row 4: the last row is a total":                  {Header: 1},
		"8|NA / 9|3":                                       {Header: 2, SkipFooter: &one},
		"column_1|column_2 / 7|2 / 8|NULL / 9|3": {
			Header: dataset.NoHeader, SkipFooter: &one, Null: []string{"NA"},
		},
	} {
		options.Path = filetest.Save(t, "a.xlsx", book.Zip(t)).Path
		filetest.Expect(t, options, want)
	}
}
