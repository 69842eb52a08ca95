package main

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile/browsertest"
)

// reportPage shows the HTML reports on two SQLite files, a.db and b.db.
type reportPage struct {
	reader
	tab context.Context
}

// open runs a command that writes report.html, and shows that in a desktop's window.
func (p *reportPage) open(arguments string) {
	p.t.Helper()
	p.run("reconcile "+arguments+" --out report.html", "")
	p.do(chromedp.EmulateViewport(1280, 900), chromedp.Navigate("file://"+filepath.Join(p.dir, "report.html")))
}

func (p *reportPage) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	if err := chromedp.Do(p.tab, steps...); err != nil {
		p.t.Fatal(err)
	}
}

// scriptHelpers are what the scripts of [reportPage.want] may call.
const scriptHelpers = `
const all = selector => [...document.querySelectorAll(selector)];
const texts = selector => all(selector).filter(e => e.checkVisibility()).map(e => e.innerText).join("|");
const box = (selector, text) => {
	const walker = document.createTreeWalker(all(selector)[0], NodeFilter.SHOW_TEXT), range = document.createRange();
	while (!walker.nextNode().data.includes(text));
	const at = walker.currentNode.data.indexOf(text);
	range.setStart(walker.currentNode, at);
	range.setEnd(walker.currentNode, at + text.length);
	return range.getBoundingClientRect();
};
const luminance = colour => colour.match(/[\d.]+/g).slice(0, 3).map(c => c / 255)
	.map(c => c <= .04045 ? c / 12.92 : ((c + .055) / 1.055) ** 2.4)
	.reduce((sum, c, i) => sum + c * [.2126, .7152, .0722][i], .05);
const background = e => {
	const colour = getComputedStyle(e).backgroundColor;
	return colour == "rgba(0, 0, 0, 0)" ? background(e.parentElement) : colour;
};
const leastContrast = () => Math.min(...all("body *").map(e => {
	const ratio = luminance(getComputedStyle(e).color) / luminance(background(e));
	return Math.max(ratio, 1 / ratio);
}));`

func (p *reportPage) want(script, want string) {
	p.t.Helper()
	got, err := chromedp.Run(p.tab, chromedp.Evaluate[string]("{"+scriptHelpers+"String("+script+")}"))
	if err != nil || got != want {
		p.t.Errorf("%s is %q, want %q; error: %v", script, got, want, err)
	}
}

func (p *reportPage) prefer(scheme string) {
	_, err := chromedp.Call(p.tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	if err != nil {
		p.t.Fatal(err)
	}
}

// printed returns the text that lies within the sheets when the page is printed on A4, without white space.
func (p *reportPage) printed() string {
	document, err := chromedp.Run(p.tab, chromedp.PrintToPDF(chromedp.PDFPaper(chromedp.PaperA4)))
	if err != nil {
		p.t.Fatal(err)
	}
	extract := exec.Command(dialecttest.Program(p.t, "pdftotext"), "-raw", "-", "-")
	extract.Stdin = bytes.NewReader(document)
	text, err := extract.Output()
	if err != nil {
		p.t.Fatal(err)
	}
	return strings.Join(strings.Fields(string(text)), "")
}

const (
	bothFiles = " sqlite:a.db sqlite:b.db"
	longName  = "a_very_long_name_a_very_long_name_a_very_long_name_a_very_long_name_a_very_long_name"
)

// reportTables returns the SQL for 114 equal tables, and for 6 that differ.
func reportTables(target bool) string {
	pick := func(inSource, inTarget string) string {
		return map[bool]string{false: inSource, true: inTarget}[target]
	}
	var script strings.Builder
	table := func(name, columns, rows string) {
		fmt.Fprintf(&script, `create table "%s" (id integer primary key%s); insert into "%[1]s" %[3]s;`,
			name, columns, rows)
	}
	series := func(rows int, values string) string {
		return fmt.Sprintf("with s(i) as (values (1) union all select i + 1 from s where i < %d) select i, %s from s",
			rows, values)
	}
	for i := range 114 {
		table(fmt.Sprintf("equal%03d", i), "", "values (1)")
	}
	var columns, values string
	for i := range 80 {
		columns, values = columns+fmt.Sprintf(", c%d text", i), values+fmt.Sprintf(", 'v%d'", i)
	}
	changes := strings.NewReplacer("v57", pick("v57", "w57"), "v72", pick("v72", "w72"))
	missing := pick(", (2"+strings.ReplaceAll(values, "v", "u")+")", "")
	table("wide", columns, "values (1"+changes.Replace(values)+")"+missing)
	filler := strings.Repeat("and so on ", 100)
	table("texts", ", body text, doc json", pick(
		"values (1, 'one "+filler+"two', '{\"a\":\""+filler+"\",\"m\":1}'), (2, '\u0410', null), (3, '\"\"', null),"+
			"(4, '山田\u3000太郎', null), (5, 'می\u200cروم', null)",
		"values (1, 'un "+filler+"deux', '{ \"m\": 2, \"a\": \""+filler+"\" }'), (2, 'A', null), (3, '', null)"))
	table("many", ", v text", series(150, pick("'row' || i || 'x'", "'other' || i || 'y'")))
	table("طلبات", ", v text", series(3, pick("'a'", "'b' || i")))
	table(longName, ", "+longName+" text", pick("values (1, 'a')", "values (1, 'b')"))
	table("unique", ", v text"+pick("", " unique"), pick(series(30, "'v' || min(i, 10)"), "values (1, 'v1')"))
	return "begin;" + script.String() + "commit"
}

func TestHTMLReportInABrowser(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	env := []string{"PATH=" + searchPath(t), "HOME=" + dir}
	p := &reportPage{reader{t: t, dir: dir, env: env}, browsertest.Start(t)}
	p.follow("sql", "sqlite", "a.db", reportTables(false))
	p.follow("sql", "sqlite", "b.db", reportTables(true))

	p.open("diff" + bothFiles)
	p.want(`texts("#overview h2")`, "120 pairs: 114 equal, 6 with drift")
	p.want(`all("#overview a").filter(a => a.getBoundingClientRect().bottom < innerHeight).length`, "6")
	p.want(`document.body.innerText.includes("equal000")`, "false")
	p.want(`texts("mark")`, "one|two|un|deux|1|2")
	p.want(`texts("#pair-2 tr:is(:nth-child(2), :nth-child(3)) :is(del, ins)")`, `"\u0410"|A|"\"\""|""`)
	p.want(`texts("#pair-2 tr:nth-child(n+4) td:nth-child(3)")`, "山田\u3000太郎|می\u200cروم")
	p.want(`box("#pair-5 h2", "طلبات").right <= box("#pair-5 h2", "3").left`, "true")
	p.want(`(th => (th.innerText = "customer_id", th.offsetHeight < 30))(all(".wide th span")[0])`, "true")
	p.want(`box("#pair-5 dd", "طلبات").right <= box("#pair-5 dd", "3 rows").left`, "true")

	p.prefer("dark")
	p.want(`leastContrast() >= 4.5`, "true")
	printed := p.printed()
	wanted := []string{longName, "v57", "w72", "deux"}
	for i := range 150 {
		wanted = append(wanted, fmt.Sprintf("row%dx", i+1), fmt.Sprintf("other%dy", i+1),
			fmt.Sprintf("equal%03d", i%114), fmt.Sprint("u", i%80))
	}
	for _, text := range wanted {
		if !strings.Contains(printed, text) {
			t.Errorf("the printed page lacks %s", text)
		}
	}

	p.prefer("light")
	p.want(`leastContrast() >= 4.5`, "true")
	p.do(chromedp.EmulateViewport(390, 800))
	p.want(`(all("details").forEach(d => d.open = true), document.documentElement.scrollWidth)`, "390")
	p.want(`all("#pair-4 :is(del, ins)").every(e => e.getBoundingClientRect().right < innerWidth)`, "true")
	p.want(`texts("#pair-4 td ins")`, "w57|w72")

	const outcomes = `Object.entries(Object.groupBy(all(".rows .tag"), e => e.innerText))
		.map(([k, v]) => v.length + " " + k)`
	p.open("sync" + bothFiles + " --tables 'unique,equal00*' --dry-run")
	p.want(outcomes, "9 to insert,20 to reject")
	p.open("sync" + bothFiles + " --tables 'unique,equal00*'")
	p.want(outcomes, "9 inserted,20 rejected")
	p.want(`texts("#overview .counts div:nth-child(n+6)").replaceAll("\n", " ")`, "9 inserted|20 rejected|20 remain")
	p.want(`texts(".list td").startsWith("20 rows: ") && all(".list td").length`, "1")
	p.want(`leastContrast() >= 4.5`, "true")

	p.write("crm.csv", "id,tier\n1,gold\n2,tin\n")
	p.write("billing.csv", "id,tier\n1,silver\n")
	p.write("reconcile.yaml", "jobs: {all: {compare: {mode: merge, on: [id], datasets: [crm.csv, billing.csv]}}}")
	p.open("run")
	p.want(`texts(".list:not(:has(th)) td:nth-child(2)")`, "2 records|1 record|1|1|1")
	p.want(`texts(".list:has(th) td")`, "id=1|tier|crm: gold|billing: silver")
}
