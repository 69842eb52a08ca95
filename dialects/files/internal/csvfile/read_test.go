package csvfile_test

import (
	"strings"
	"testing"

	"github.com/reconcile/reconcile/dialects/files/internal/filetest"
)

func TestDelimitedLayouts(t *testing.T) {
	const clean = "id|name / 1|Ada / 2|Bo"
	filetest.ExpectAll(t, []filetest.Case{
		{"clean", "a.csv", "id,name\n1,Ada\n2,Bo\n", clean},
		{"no last line end", "a.CSV", "id,name\n1,Ada\n2,Bo", clean},
		{"BOM and CRLF", "a.csv", "\uFEFFid,name\r\n1,Ada\r\n2,Bo\r\n", clean},
		{"CR", "a.csv", "id,name\r1,Ada\r2,Bo\r", clean},
		{"UTF-16", "a.csv", "\xff\xfea\x00\n\x00\xe9\x00", "a / é"},
		{"semicolons", "a.csv", "id;name\n1;Ada\n2;Bo\n", clean},
		{"tabs", "a.csv", "id\tname\n1\tAda\n2\tBo\n", clean},
		{"bars", "a.tsv", "id|name\n1|Ada\n2|Bo\n", clean},
		{"quoted semicolons", "a.csv", "\"id\";\"name\"\n\"1\";\"Ada\"\n\"2\";\"Bo\"\n", clean},
		{"stated separator", "a.csv", "sep=:\nid:name\n1:Ada\n2:Bo\n", clean},
		{"comma and space", "a.csv", "id, name\n1, \"Ada\"\n2,\"Bo\"\n", clean},
		{"spaces around headers", "a.csv", " id , name \n1,Ada\n2,Bo\n", clean},
		{"blank rows", "a.csv", "\nid,name\n\n1,Ada\n,\n  \n2,Bo\n\n", clean},
		{"empty columns", "a.csv", ",id,name,\n,1,Ada,\n,2,Bo,\n", clean},
		{"title", "a.csv", "People\nid,name\n1,Ada\n2,Bo\n", clean},
		{"padded titles", "a.csv", "People;\nAs of 2024-01-15;\n;\nid;name\n1;Ada\n2;Bo\n", clean},
		{"comment", "a.csv", "# one, two, three\nid,name\n1,Ada\n2,Bo\n", clean},
		{"title with a comma", "a.csv", "People, all\n\nid,a,b\nx,y,z\n", "id|a|b / x|y|z"},
		{"labelled titles", "a.csv", "By:,Ann,\nOn:,Monday,\nid,a,b\n1,y,z\n", "id|a|b / 1|y|z"},
		{"title above years", "a.csv", "Sales,,\nshop,2023,2024\nx,1,2\n", "shop|2023|2024 / x|1|2"},
		{"stated header", "a.csv#2", "a,b\nid,name\n1,Ada\n2,Bo\n", clean},
		{"decimal commas", "a.csv", "id;price, EUR\n1;2,5\n2;3,5\n", "id|price, EUR / 1|2,5 / 2|3,5"},
		{"commas in every value", "a.csv", "id;name\n1;Li, Ada\n2;Ng, Bo\n", "id|name / 1|Li, Ada / 2|Ng, Bo"},
		{"row labels", "a.csv", ",name\nx,Ada\ny,Bo\n", "column_1|name / x|Ada / y|Bo"},
		{"spaces in values", "a.csv", "id,name\n1, Ada \n2, Bo\n", "id|name / 1| Ada  / 2| Bo"},
		{"NULL and empty", "a.csv", "id,v\n1,\n2,\"\"\n3,NA\n", "id|v / 1|NULL / 2| / 3|NA"},
		{"quotes", "a.csv", "id,v\n1,\"a\"\"b,\r\nc\"\n2,5\" disk\n", "id|v / 1|a\"b,\r\nc / 2|5\" disk"},
		{"one column", "a.csv", "v\n\na\n\n\"\"\n \nb\n\n", "v / NULL / a / NULL /  /   / b"},
		{"one column of lists", "a.csv", "tags\na;b\nc;d\n", "tags / a;b / c;d"},
		{"one column with a gap", "a.csv", "note\nAda\n\na;b\n", "note / Ada / NULL / a;b"},
		{"a stray note", "a.csv", "name,\nAda,\nBo,check\nCy,\n", "name|column_2 / Ada|NULL / Bo|check / Cy|NULL"},
		{"title above text", "a.csv", "All our people\ncode,name\nab,Ada\n", "code|name / ab|Ada"},
		{"space before a stray quote", "a.csv", "id,v\n1, \"x\n", "id|v / 1| \"x"},
		{"only a header", "a.csv", "id,name\n", "id|name"},
		{"empty", "a.csv", "", ""},

		{"repeated name", "a.csv", "\nid,a, a\n1,2,3\n", "id|a|a_2 / 1|2|3"},
		{"repeated header", "a.csv", "id,a\n1,2\nid,a\n", "!line 3: the header is repeated"},
		{"short line", "a.csv", "id,a\n1,\"x\ny\"\n2\n", "!line 4: too few fields"},
		{"long line", "a.csv", "id,a\n1,x\n2,x,y\n", "!line 3: too many fields"},
		{"long first line", "a.csv", "id,a\nk,x,y\n", "!line 2: too many fields"},
		{"all lines long", "a.csv", "id,a\n1,x,y\n2,x,y\n", "!line 2: too many fields"},
		{"data above wider rows", "a.csv", "id,a\n1,x\n\nk,b,c\n1,2,3\n", "!line 4: too many fields"},
		{"comma in one column", "a.csv", "name\nAda\nNg, Bo\n", "!line 3: too many fields"},
		{"commas all through one column", "a.csv", "full name\nLi, Ada\nNg, Bo\n", "!line 2: too many fields"},
		{"open quote", "a.csv", "id,a\n1,\"x\n2,y\n", "!line 2: a quoted field is never closed"},
		{"text after a quote", "a.csv", "id,a\n1,\"x\"y\n", "!line 2: text follows a closing quote"},
		{"Latin-1", "a.csv", "id,a\n1,x\n2,\xe9\n", "!line 3: bytes that are not valid in the file's encoding"},
		{"late Latin-1", "a.csv", "id,a\n" + strings.Repeat("1,é日\n", 50000) + "\xe9,x\n",
			"!line 50002: bytes that are not valid"},
		{"late value without a name", "a.csv", "id,a,\n" + strings.Repeat("1,x,\n", 200) + "1,x,y\n",
			"!line 202: column 3 has a value but no name"},
		{"not gzip", "a.csv.gz", "id,name\n1,Ada\n", "!gzip"},
	})
}
