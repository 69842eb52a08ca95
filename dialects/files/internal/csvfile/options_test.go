package csvfile_test

import (
	"strings"
	"testing"

	"github.com/reconcile/reconcile/dialects/files/internal/codec"
	"github.com/reconcile/reconcile/dialects/files/internal/filetest"
	"github.com/reconcile/reconcile/reconcile/dataset"
)

type options = dataset.File

type optionCase struct {
	about, name, content string
	options              options
	want                 string
}

func expectAll(t *testing.T, cases []optionCase) {
	t.Parallel()
	for _, c := range cases {
		t.Run(c.about, func(t *testing.T) {
			c.options.Path, c.options.Scope = filetest.Save(t, c.name, c.content).Path, "a"
			filetest.Expect(t, c.options, c.want)
		})
	}
}

// filler is rows that take a file past its sample and its first buffer, and shown is how they read.
func filler(separator string) (text, shown string) {
	const rows = codec.BufferSize / 30
	cell := strings.Repeat("x", 40)
	return strings.Repeat("7"+separator+cell+"\n", rows), strings.Repeat(" / 7|"+cell, rows)
}

func TestNullMarkersAndEscapes(t *testing.T) {
	copied, batch := options{Null: []string{`\N`}}, options{Null: []string{"NULL"}}
	commas, _ := filler(",")
	expectAll(t, []optionCase{
		{"COPY", "a.tsv", "id\tv\n1\t\\N\n2\t\n3\ta\\tb\\nc\\\\N\n4\t\"x\"\n\\N\t\\N\n", copied,
			"id|v / 1|NULL / 2| / 3|a\tb\nc\\N / 4|\"x\" / NULL|NULL"},
		{"mysql -B", "a.tsv", "id\tv\n1\tNULL\n2\tNULLS\\0", batch, "id|v / 1|NULL / 2|NULLS\x00"},
		{"OUTFILE", "a.tsv", "id\tv\n1\ta\\\tb\\\nc\n2\t\\N", copied, "id|v / 1|a\tb\nc / 2|NULL"},
		{"OUTFILE with quotes", "a.csv", "id,v\n1,\"a\\\"b,\\\\\"\n2,\\N\n", copied, `id|v / 1|a"b,\ / 2|NULL`},
		{"CR, which MySQL leaves as it is", "a.tsv", "id\tv\n1\ta\r\\nb\n2\tc\r\n", batch, "id|v / 1|a\r\nb / 2|c\r"},
		{"CRLF", "a.tsv", "id\tv\r\n1\ta\\\nb\r\n2\t\\N\r\n", copied, "id|v / 1|a\nb / 2|NULL"},
		{"COPY with bars", "a.txt", "id|v\n1|\\N\n2|a\\nb\n", options{Null: copied.Null, Copied: true},
			"!line 3: a backslash may start an escape"},
		{"COPY with bars, as stated", "a.txt", "id|v\n1|\\N\n2|a\\nb\n",
			options{Null: copied.Null, Escape: "backslash"}, "id|v / 1|NULL / 2|a\nb"},
		{"one column", "a.tsv", "v\n\\N\n\na\n", copied, "v / NULL /  / a"},
		{"a path is no escape", "a.csv", "id,v\n1,C:\\temp\\\\x\n2,\\N\n", copied, `id|v / 1|C:\temp\\x / 2|NULL`},
		{"a late path", "a.csv", "id,v\n" + strings.Repeat(commas, 6) + "1,C:\\temp\n", copied, "!--escape a:none"},
		{"no escapes", "a.tsv", "id\tv\n1\ta\\tb\n", options{Null: copied.Null, Escape: "none"}, `id|v / 1|a\tb`},
		{"R", "a.csv", "id,v\n1,NA\n2,\"NA.\"\n3,\n", options{Null: []string{"NA", ""}},
			"id|v / 1|NULL / 2|NA. / 3|NULL"},
		{"escaped quotes", "a.csv", "id,v\n1,\"a\\\"b\\c\"\n", options{Escape: "backslash"}, `id|v / 1|a"b\c`},
		{"unexplained escape", "a.csv", "id,v\n1,\"a\\\"b\"\n", options{}, "!--escape a:backslash"},
		{"unexplained, before a comma", "a.csv", "id,v\n1,\"a\\\", b\"\n", options{}, "!--escape a:backslash"},

		{"escapes to be copied", "a.tsv", "id\tv\n1\tC:\\new\n2\tx\\ny\n", options{Copied: true},
			"!line 3: a backslash may start an escape: if it does, use --escape a:backslash"},
		{"escaped path", "a.tsv", "id\tv\n1\tC:\\\\new\n", options{Copied: true}, "!--escape a:backslash"},
		{"paths to be copied", "a.tsv", "id\tv\n1\tC:\\new\\table\n2\t\\\\nas\\temp\n", options{Copied: true},
			`id|v / 1|C:\new\table / 2|\\nas\temp`},
		{"not all escapes", "a.tsv", "id\tv\n1\tx\\ny\n2\tx\\y\n", options{Copied: true}, `id|v / 1|x\ny / 2|x\y`},

		{"unexplained marker", "a.csv", "id,v\n" + commas + "1,\\N\n", options{}, `!use --null 'a:\N'`},
		{"the wrong marker", "a.tsv", "id\tv\n1\tNULL\n", copied, `!use --null a:NULL instead of \N`},
		{"the other wrong marker", "a.csv", "id,v\n1,\\N\n", batch, `!use --null 'a:\N' instead of NULL`},
		{"the word beside the marker", "a.tsv", "id\tv\n1\tNULL\n2\t\\N\n", copied, "id|v / 1|NULL / 2|NULL"},
		{"CSV between tabs", "a.tsv", "id\tv\n1\t\\N\n2\t\"a \"\"b\"\"\"\n", options{Null: copied.Null, Copied: true},
			"!line 3: a field may be quoted as in CSV: if it is, use --quote a:double --escape a:none"},
		{"CSV between tabs, of two lines", "a.tsv", "id\tv\tw\n2\t\"a\nb\"\t\\N\n", copied, "!--quote a:double"},
		{"CR between commas", "a.csv", "id,v\n1,a\rb\n2,\"x\"\n3,\\N\n", copied, "id|v / 1|a\rb / 2|x / 3|NULL"},
		{"unexplained word", "a.tsv", "id\tv\n1\tNULL", options{}, "!line 2: the unquoted field NULL"},
		{"word to be copied", "a.csv", "id,v\nNULL,1\n", options{Copied: true}, "!use --null a:NULL"},
		{"quoted or in part", "a.tsv", "id\tv\n1\t\"\\N\"\n2\tC:\\New\n", options{}, `id|v / 1|\N / 2|C:\New`},
		{"said to be text", "a.csv", "id,v\n1,\\N\n2,\n", options{Null: []string{""}}, `id|v / 1|\N / 2|NULL`},
	})
}

func TestQuotesBetweenTabs(t *testing.T) {
	tabs, shown := filler("\t")
	expectAll(t, []optionCase{
		{"text after a quote", "a.tsv", "id\tv\n1\t\"Heroes\"\n2\t\"Blue\" (live)\n", options{},
			`id|v / 1|"Heroes" / 2|"Blue" (live)`},
		{"late", "a.csv", "id\tv\n" + tabs + "2\t\"Blue\" (live)\n", options{}, "id|v" + shown + ` / 2|"Blue" (live)`},
		{"stray", "a.tsv", "id\tv\n1\t\"a\n2\tb\n3\t12\"\n", options{}, `id|v / 1|"a / 2|b / 3|12"`},
		{"never closed", "a.tsv", "id\tv\n1\t\"a\n2\tb\n", options{}, `id|v / 1|"a / 2|b`},
		{"within one line", "a.tsv", "a\tb\tc\n\"x\ty\"\tz\n", options{}, `a|b|c / "x|y"|z`},
		{"quoted lines", "a.tsv", "id\tv\n1\t\"a\nb\"\n2\t\"c\"\"\td\"\n", options{}, "id|v / 1|a\nb / 2|c\"\td"},
		{"broken after real quoting", "a.tsv", "id\tv\n1\t\"a\nb\"\n2\t\"c\" d\n", options{}, "!--quote a:none"},
		{"stated", "a.tsv", "id\tv\n1\t\"a\n2\tb\"\n", options{Quote: "double"}, "id|v / 1|a\n2\tb"},
		{"none between commas", "a.csv", "id,v\n1,\"a\"\n", options{Quote: "none"}, `id|v / 1|"a"`},
	})
}

func TestHeaders(t *testing.T) {
	const ambiguous = "!use --header a:none if the file has none, or else --header a:1"
	none := options{Header: dataset.NoHeader}
	expectAll(t, []optionCase{
		{"numbers", "a.csv", "1,Ada\n2,Bo\n", options{}, ambiguous},
		{"dates and a gap", "a.csv", "Ada,2024-01-15,\nBo,2024-02-01,x\n", options{}, ambiguous},
		{"a value missing", "a.csv", "1,n/a\n2,5\n3,6\n", options{}, ambiguous},
		{"addresses", "a.csv", "ada@example.com\nbo@example.com\n", options{}, ambiguous},
		{"repeated text", "a.csv", "Ada,Oslo\nBo,Oslo\nCy,Oslo\n", options{}, ambiguous},
		{"years as data", "a.csv", "Ada,1985\nBo,1990\n", options{}, ambiguous},
		{"years as headings", "a.csv", "shop,2020\nx,15\n", options{}, "shop|2020 / x|15"},
		{"years above such numbers", "a.csv", "shop,2023,2024\nx,1999,2010\n", options{},
			"shop|2023|2024 / x|1999|2010"},
		{"dates as headings", "a.csv", "shop,2024-01-31\nx,15\n", options{}, "shop|2024-01-31 / x|15"},
		{"one name stands out", "a.csv", "id,1,2\n7,8,9\n", options{}, "id|1|2 / 7|8|9"},
		{"stated", "a.csv", "1,Ada\n2,Bo\n", options{Header: 1}, "1|Ada / 2|Bo"},
		{"stated past the rows", "a.csv", "a,b\n\n1,2\n", options{Header: 2}, "!line 2: no header starts there"},
		{"none", "a.csv", "1,,Ada\n1,,Ada\n", none, "column_1|column_2|column_3 / 1|NULL|Ada / 1|NULL|Ada"},
		{"a gap above numbers", "a.csv", "Ada,\nBo,1985\nCy,2001\n", options{}, ambiguous},
		{"labels of rows", "a.csv", ",name\n0,Ada\n1,Bo\n", options{}, "column_1|name / 0|Ada / 1|Bo"},
		{"stated past the end", "a.csv", "a,b\n1,2\n", options{Header: 9}, "!line 9: no header starts there"},
		{"none, with tabs and commas", "a.txt", "Ada\t1, a, b\nBo\t2, c, d\n", none,
			"column_1|column_2 / Ada|1, a, b / Bo|2, c, d"},
		{"none, in one column", "a.tsv", "a, b\nc, d\n", none, "column_1 / a, b / c, d"},
		{"none, and two separators", "a.txt", "Ada|a,b\nBo|c,d\n", none, "!as with --delimiter"},
		{"none, with the separator", "a.txt", "Ada|a,b\nBo| c,d\n", options{Header: dataset.NoHeader, Delimiter: '|'},
			"column_1|column_2 / Ada|a,b / Bo| c,d"},
		{"none, and a short line", "a.csv", "1,Ada\n2\n", none, "!where line 1 has 2"},
	})
}

func TestFooters(t *testing.T) {
	const total = "!leave it out with --skip-footer a:1"
	skip := func(lines int) options { return options{SkipFooter: &lines} }
	commas, shown := filler(",")
	expectAll(t, []optionCase{
		{"a total", "a.csv", "v,n\na,\"$1,000.50\"\nb,-2\nGrand total,998.50\n,\n", options{}, total},
		{"decimal commas", "a.csv", "v;n\na;1,5\nb;2,25\nSumme;3,75\n", options{}, total},
		{"no label", "a.csv", "id,n\n1,5\n2,6\n,11\n", options{}, total},
		{"past a buffer", "a.csv", "n,v\n" + commas + "30583,Total\n" + strings.Repeat(",\n", codec.BufferSize),
			options{}, total},
		{"above an average and a note", "a.csv", "v,n\na,1\nb,2\nTotal,3\nAverage,1.5\n\nPrinted today,\n", options{},
			"!line 4: this row is a total, as column 2 sums those above it: leave it out with --skip-footer a:4"},
		{"above more data", "a.csv", "v,n\na,1\nTotal,1\nb,2\nc,\n", options{}, "v|n / a|1 / Total|1 / b|2 / c|NULL"},
		{"subtotals", "a.csv", "v,n\na,1\nb,2\nSubtotal,3\nc,5\nSubtotal,5\nTotal,8\n", options{}, total},
		{"a formula", "a.csv", "v,n\na,1\nb,2\nTotal,=SUM(B2:B3)\n", options{}, total},
		{"psql's count", "a.txt", "k\nk1\nk2\n(2 rows)\n", options{}, total},
		{"more than the file", "a.csv", "v,n\na,1\n", skip(5), "!longer than all the rows"},
		{"a company", "a.csv", "v,n\nShell,1\nBP,2\nTotal,4\n", options{}, "v|n / Shell|1 / BP|2 / Total|4"},
		{"by chance", "a.csv", "id,n\n1,1\n2,2\n3,3\n", options{}, "id|n / 1|1 / 2|2 / 3|3"},
		{"said to be data", "a.csv", "v,n\na,1\nTotal,1\n", skip(0), "v|n / a|1 / Total|1"},
		{"skipped", "a.csv", "v,n\r\na,1\r\nTotal,1\r\n\r\n\"2 rows\r\n,\r\n", skip(3), "v|n / a|1"},
		{"skipped past a buffer", "a.csv", "n,v\n" + commas + "(many rows)", skip(1), "n|v" + shown},
		{"skipped with CR", "a.csv", "v,n\ra,1\rb,2\r", skip(1), "v|n / a|1"},
		{"a record of two lines", "a.csv", "v,n\na,1\n\"b\nc\",2\n", skip(1), "v|n / a|1"},
		{"records and a fault", "a.csv", "v,n\n\"a\nb\",1\n\"c\n\nd\",2\n\"end\n", skip(2), "v|n / a\nb|1"},
		{"all skipped", "a.csv", "v,n\na,1\n", skip(1), "v|n"},
	})
}
