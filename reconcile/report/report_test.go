package report

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/mattn/go-runewidth"

	"github.com/reconcile/reconcile/dialects"
	"github.com/reconcile/reconcile/dialects/files"
	"github.com/reconcile/reconcile/reconcile"
)

var testEncoders = Encoders{
	CSV: func(w io.Writer, columns []reconcile.Column, guard bool) (reconcile.RowWriter, error) {
		return files.NewEncoder(w, files.CSV, columns, files.EncoderOptions{GuardFormulas: guard})
	},
}

// compared returns the result for two CSV texts with the key id.
func compared(t testing.TB, source, target string) Section {
	t.Helper()
	t.Chdir(t.TempDir())
	input := func(name, text string) reconcile.Input {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		dataset, err := dialects.OpenFile(reconcile.File{Path: name})
		if err != nil {
			t.Fatal(err)
		}
		return reconcile.Input{Dataset: dataset}
	}
	pair := reconcile.Pair{
		Name:   "t",
		Source: input("a.csv", source),
		Target: input("b.csv", target),
		Key:    []string{"id"},
	}
	result := reconcile.Run(t.Context(), []reconcile.Pair{pair}, reconcile.Tuning{})
	t.Cleanup(result.Close)
	if err := result.Pairs[0].Err; err != nil {
		t.Fatal(err)
	}
	return Section{Result: result}
}

func printed(t *testing.T, style Style, sections ...Section) string {
	t.Helper()
	var out strings.Builder
	style.Encoders = testEncoders
	if err := style.Write(t.Context(), &out, sections...); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func numbered(rows int, rest string) string {
	var text strings.Builder
	for i := range rows {
		fmt.Fprintf(&text, "%d,%s\n", i, rest)
	}
	return text.String()
}

func TestDefaultLimits(t *testing.T) {
	section := compared(t, "id,v\n"+numbered(1500, "marker"), "id,v\n")
	for format, want := range map[Format]int{Text: 20, HTML: 1000, JSON: 1500, JSONLines: 1500, CSV: 1500} {
		got := strings.Count(printed(t, Style{Format: format}, section), "marker")
		if got != want {
			t.Errorf("%s lists %d rows, want %d", format, got, want)
		}
	}
	section.Unlimited = true
	got := strings.Count(printed(t, Style{Format: Text}, section), "marker")
	if got != 1500 {
		t.Errorf("unlimited text lists %d rows", got)
	}
}

func TestParkedRowsPrintTheSame(t *testing.T) {
	section := compared(t, "id,v\n"+numbered(10_000, strings.Repeat("x", 1000)), "id,v\n")
	before := printed(t, Style{Format: CSV}, section)
	if err := section.Result.Spill(); err != nil {
		t.Fatal(err)
	}
	after := printed(t, Style{Format: CSV}, section)
	if after != before || strings.Count(after, "\n") != 10_001 {
		t.Errorf("%d bytes before, %d after", len(before), len(after))
	}
}

func TestTextFitsTheTerminalAndShowsEveryChange(t *testing.T) {
	const header = "id,wide,a,b,c\n"
	wide := strings.Repeat("日本", 30)
	section := compared(t, header+"1,"+wide+",first,second,third\n", header+"1,"+wide+",FIRST,SECOND,THIRD\n")
	for _, width := range []int{50, 80, 200} {
		text := printed(t, Style{Format: Text, Width: width}, section)
		for line := range strings.Lines(text) {
			if runewidth.StringWidth(line) > width {
				t.Errorf("wider than %d: %s", width, line)
			}
		}
		if strings.Count(text, " → ") != 4 || strings.Contains(text, "日本") != (width == 200) {
			t.Errorf("at width %d:\n%s", width, text)
		}
	}
}

func TestNamesAndValuesStayText(t *testing.T) {
	const header = "id,\"<b>\x1b[5m\"\"\",_merge\n"
	section := compared(t, header+"1,<i>\x1b[7m,x\n", header+"1,'</td>,x\n")
	if text := printed(
		t,
		Style{Format: Text, Color: true},
		section,
	); strings.Contains(text, "\x1b[5m") || strings.Contains(text, "\x1b[7m") ||
		!strings.Contains(text, "\x1b[33m") {
		t.Errorf("text: %q", text)
	}
	if page := printed(
		t,
		Style{Format: HTML},
		section,
	); strings.Contains(page, "<b>\x1b") || strings.Contains(page, "<i>") ||
		strings.Contains(page, "</td>") {
		t.Errorf("HTML: %s", page)
	}
	document := printed(t, Style{Format: JSON}, section, section)
	if !json.Valid([]byte(document)) {
		t.Errorf("JSON: %s", document)
	}
	table := printed(t, Style{Format: CSV}, section)
	if !strings.Contains(table, ",_merge,__merge\n") {
		t.Errorf("CSV: %s", table)
	}
}

func BenchmarkFormats(b *testing.B) {
	const header = "id,name,total,day\n"
	section := compared(b, header+numbered(50_000, "Ada Lovelace,12.50,2024-01-15"),
		header+numbered(50_000, "Ada Lovelace,12.75,2024-01-15"))
	section.Unlimited = true
	for _, format := range []Format{Text, JSON, JSONLines, CSV, HTML} {
		b.Run(string(format), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if err := (Style{Format: format, Encoders: testEncoders}).Write(
					b.Context(),
					io.Discard,
					section,
				); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestMarkdownKeepsNamesAndValuesAsText(t *testing.T) {
	const header = "id,@team|<b>\n"
	document := printed(t, Style{Format: Markdown}, compared(t, header+"1,a|`b`\n", header+"1,[x](y)\n"))
	for _, want := range []string{"|  | id | `@team\\|<b>` |\n", "| changed | `1` | `` a\\|`b` `` → `[x](y)` |\n"} {
		if !strings.Contains(document, want) {
			t.Errorf("no %q in:\n%s", want, document)
		}
	}
}

func TestTextOnManyPairsOpensWithTheProblems(t *testing.T) {
	equal, drifted := compared(t, "id\n1\n", "id\n1\n"), compared(t, "id\n1\n2\n", "id\n1\n")
	equal.Job, drifted.Job = "a", "طلبات"
	lines := strings.Split(printed(t, Style{Format: Text}, equal, drifted), "\n")
	got := strings.Join(strings.Fields(strings.Join(lines[:5], " ")), " ")
	const want = "≠ 2 pairs: 1 equal, 1 with drift source target changed missing extra " +
		"≠ \u200eطلبات\u200e/t 2 1 0 1 0 1 row differs total 3 2 0 1 0"
	if got != want {
		t.Errorf("got %q", got)
	}
}
