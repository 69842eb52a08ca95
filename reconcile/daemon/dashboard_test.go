package daemon

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/daemon/access"
	"github.com/reconcile/reconcile/reconcile/history"
)

// TestDashboard shares one browser, which is costly to start.
func TestDashboard(t *testing.T) {
	t.Parallel()
	shared := openBrowser(t)
	for name, test := range map[string]func(browser, *site){
		"follows while in use": followsWhileInUse,
		"names and keys":       namesAndKeys,
		"tells the truth":      tellsTheTruth,
		"many jobs and runs":   manyJobsAndRuns,
		"behind a proxy":       behindAProxy,
	} {
		t.Run(name, func(t *testing.T) {
			b := browser{t, shared.ctx}
			b.resize(1280, 800)
			test(b, newSite(t))
		})
	}
}

func followsWhileInUse(b browser, s *site) {
	s.Configure(`
jobs:
  j: {source: db#a, target: db#b, settle: 0s}
  slow: {schedule: "@every 1s", source: db#a, target: db#c, settle: 1h}`)
	s.Run("j", false)
	d := s.start()
	b.open(d.url)
	b.awaitText(".progress", "Settling") // Nothing but the page's own timer brings this.
	b.eval(`window.link = document.querySelector("[href='jobs/j']"), link.focus()`)
	b.eval(`getSelection().selectAllChildren(link)`)
	s.DB.Exec("delete from b where id = 1")
	s.Run("j", false)
	b.refresh()
	b.awaitText("article .badge", "drift")
	b.expect(`getSelection() + " " + (document.activeElement === link)`, "j true")
	b.expect(`performance.getEntriesByType("resource").filter(r => !r.name.startsWith(location.origin)).length`, "0")

	// On a desktop the table of runs needs no scrolling.
	b.resize(1280, 800)
	b.open(d.url + "/runs")
	b.expect(`(e => e.scrollWidth <= e.clientWidth)(document.getElementById("run-table"))`, "true")

	// A table keeps its scroll position, and a refresh between a press and its release loses no click.
	b.resize(390, 1400)
	b.open(d.url + "/jobs/j")
	b.eval(`document.getElementById("run-table").scrollLeft = 5`)
	s.Run("j", false)
	b.refresh()
	b.expect(`document.querySelectorAll("tbody tr").length + " " + document.getElementById("run-table").scrollLeft`,
		"3 5")
	var x, y float64
	const link = `document.querySelector("#run-1 a").getBoundingClientRect()`
	_, _ = fmt.Sscan(b.eval(`(r => (r.right - 2) + " " + (r.top + 5))(`+link+`)`), &x, &y)
	mouse := input.DispatchMouseEventParams{Type: "mousePressed", X: x, Y: y, Button: "left", ClickCount: 1}
	must(chromedp.Call(b.ctx, input.DispatchMouseEvent, mouse))
	b.eval(`pressedAt &&= Infinity`) // The page gives up on a press after some seconds, which this run may take.
	s.Run("j", false)
	b.refresh()
	mouse.Type = "mouseReleased"
	must(chromedp.Call(b.ctx, input.DispatchMouseEvent, mouse))
	b.awaitText("h1", "run 1")
}

func namesAndKeys(b browser, s *site) {
	const name, uuid = "<em>eu/orders?", "123e4567-e89b-12d3-a456-426614174000"
	s.DB.Exec(`insert into a values (4, '<em>two  spaces \ "q"'), (5, '` + uuid + `'), (6, 'a' || char(10))`)
	s.Configure(`jobs: {"<em>eu/orders?": {source: db#a, target: db#c, key: [note], settle: 0s}}`)
	s.Run(name, false)
	b.open(s.start().url)
	b.click("article h2 a")
	b.awaitText("h1", name)
	b.expect(`Math.round(document.querySelector("rect.missing").getBBox().height /
		document.querySelector("rect.extra").getBBox().height)`, "5")
	b.click("td a")
	b.awaitText(".samples", `"a\n" (escaped)`)
	b.inspect("run")
	b.expect(`document.querySelectorAll("em").length`, "0")
	b.resize(390, 800)
	const keys = `document.querySelectorAll(".samples .exact")`
	b.expect(`(getSelection().selectAllChildren(`+keys+`[1]), getSelection())`, `<em>two  spaces \ "q"`)
	b.expect(keys+`[0].innerText + " " + (`+keys+`[0].getClientRects().length <= 2)`, uuid+" true")
	b.click(".pair h2 a")
	b.awaitText("#runs", "#1")
	b.inspect("table")
}

func tellsTheTruth(b browser, s *site) {
	s.DB.Exec("create table twice as select * from a union all select * from a where id = 1")
	const kept = `
jobs:
  broken: {source: db#a, target: db#absent}
  repeated: {source: db#twice, target: db#a, key: [id], settle: 0s}`
	s.Configure(kept + "\n  append: {source: db#a, target: db#c, settle: 0s, write: {if_exists: append}}")
	for _, name := range []string{"broken", "repeated", "append"} {
		s.Run(name, false)
	}
	d := s.start()
	b.open(d.url + "/jobs/broken")
	b.awaitText("main", "nothing was compared", "none of these runs has compared the rows")
	b.open(d.url + "/runs/2")
	b.awaitText(".pair", "1 key found more than once", "repeated key, more in the source")
	b.open(d.url + "/runs/3")
	b.awaitText(".samples", "inserted")
	b.expect(`[...document.querySelectorAll(".facts, .samples")].some(e => /missing/i.test(e.innerText))`, "false")

	b.resize(390, 300)
	b.eval(`scrollTo(0, 1e6)`)
	s.Configure(kept + "\n  ..: {source: db#a, target: db#b}")
	d.reload()
	b.awaitNotice(`".." cannot name a job`)
	s.Configure(kept)
	d.reload()
	b.awaitNotice("append is no longer in the configuration")
	b.expect(`notices.innerText.includes("refused")`, "false")
	b.click(`h1 a[href="jobs/append"]`)
	b.awaitText("#runs", "#3")
	b.open(d.url + "/runs/99")
	b.awaitText("main", "no such run", "All jobs")
}

// record puts a run in the history without making it.
func record(t *testing.T, store *history.Store, job string, statuses ...reconcile.Status) {
	result := &reconcile.Result{}
	for i, status := range statuses {
		pair := reconcile.Summary{Name: fmt.Sprint("table", i), Status: status, Counts: reconcile.Counts{Source: 9}}
		switch status {
		case reconcile.StatusError:
			pair.Error, pair.Counts = "permission denied", reconcile.Counts{}
		case reconcile.StatusDrift:
			pair.Remaining, pair.Counts.Changed = 4, 4
		case reconcile.StatusRepaired:
			pair.Counts.Missing, pair.Writes.Inserted = 1, 1
		default:
		}
		result.Pairs = append(result.Pairs, &reconcile.PairResult{Summary: pair})
	}
	recording := must(store.Begin(t.Context(), job, history.Scheduled, false, nil))
	if err := recording.Finish(t.Context(), result); err != nil {
		t.Fatal(err)
	}
}

func manyJobsAndRuns(b browser, s *site) {
	store, jobs := must(history.Open(b.t.Context(), s.StateDir())), "jobs:"
	defer store.Close()
	for i := range 528 {
		status := reconcile.StatusEqual
		if i%40 == 0 {
			status = reconcile.StatusDrift
		}
		record(b.t, store, "job0", status)
	}
	for i := range 60 {
		jobs += fmt.Sprintf("\n  job%d: {source: db#a, target: db#b}", i)
		record(b.t, store, fmt.Sprint("job", i), reconcile.StatusEqual)
	}
	tables := slices.Repeat([]reconcile.Status{reconcile.StatusEqual}, 150)
	copy(tables, slices.Repeat([]reconcile.Status{reconcile.StatusRepaired}, 99))
	tables[99], tables[100], tables[149] = reconcile.StatusDrift, reconcile.StatusError, reconcile.StatusDrift
	record(b.t, store, "job59", tables...)
	s.Configure(jobs)
	d := s.start()

	b.open(d.url)
	b.awaitText("article", "job59", "8 differences left")
	b.inspect("overview")
	b.refresh()
	b.refresh()
	b.expect(`performance.getEntriesByType("navigation")[0].transferSize < 20000`, "true")
	b.expect(`performance.getEntriesByType("resource").at(-1).transferSize < 1000`, "true")
	b.do(chromedp.SendKeys("#q", "table14"))
	b.awaitText("#jobs", "table141")
	b.expect(`document.querySelectorAll("article").length + " " + document.activeElement.value`, "1 table14")

	b.click("article .times a")
	b.awaitText("#summary", "150", "REPAIRED\n99")
	b.expect(`[...document.querySelectorAll(".pair h2")].map(h => h.innerText)`, "table100,table99,table149")
	b.inspect("tables")

	b.open(d.url + "/jobs/job0")
	b.inspect("job")
	seen := b.eval(`document.querySelectorAll("tbody tr").length`)
	for b.eval(`!!document.querySelector("[rel=next]")`) == "true" {
		b.open(b.eval(`document.querySelector("[rel=next]").href`))
		seen += " " + b.eval(`document.querySelectorAll("tbody tr").length`)
	}
	if want := strings.Repeat("50 ", 10) + "29"; seen != want {
		b.t.Errorf("the pages have %s runs, want %s", seen, want)
	}
	b.open(b.eval(`document.querySelector("[rel=prev]").href`))
	b.expect(`document.querySelector("tbody tr:last-child").id`, "run-30")
	b.do(chromedp.SendKeys("select", "drift"))
	eventually(b.t, "the filter", func() bool { return b.eval(`document.querySelectorAll("tbody tr").length`) == "14" })
}

// behindAProxy has a PostgreSQL job, and a proxy that adds TLS and a path.
func behindAProxy(b browser, s *site) {
	db := dialecttest.New(b.t, dialecttest.Postgres)
	db.Exec("create table a (id int primary key, note text, email text)", "create table b (like a including all)",
		"insert into a select i, 'new', 'ann@new' from generate_series(1, 120) i",
		"insert into b select i, 'old', 'ann@old' from generate_series(1, 120) i")
	var upstream atomic.Pointer[url.URL]
	proxy := httptest.NewUnstartedServer(http.StripPrefix("/reconcile", &httputil.ReverseProxy{
		Rewrite:      func(r *httputil.ProxyRequest) { r.SetURL(upstream.Load()) },
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	}))
	proxy.Config.ErrorLog = log.New(io.Discard, "", 0) // The browser first refuses the certificate.
	proxy.StartTLS()
	defer proxy.Close()
	settings := fmt.Sprintf(`
token: read
public_url: %s/reconcile/
jobs:
  j: {source: "%s", target: "%s", settle: 0s, rules: {email: {mask: true}}}`, proxy.URL, db.Table("a"), db.Table("b"))
	s.Configure(settings)
	s.dryRun = true
	d := s.start()
	upstream.Store(must(url.Parse(d.url)))

	b.open(must(access.SignInLink(must(s.Load()).Config)))
	b.awaitText("body", "Sign out", "Dry run: nothing is written")
	b.resize(1280, 300)
	b.eval(`scrollTo(0, 1e6)`)
	d.stop()
	b.awaitNotice("the daemon does not answer")
	s.dryRun = false
	d = s.start()
	upstream.Store(must(url.Parse(d.url)))
	b.refresh()
	b.expect(`notices.innerText.includes("Dry run") || !stale.hidden`, "false")

	b.resize(1280, 800)
	b.click("article h2 a")
	b.click("#run-now button")
	b.awaitText("#runs", "#1", "dashboard")
	b.awaitText("#standing", "120 differences left")

	// The values are those of now, and a row that has changed since the run cannot be accepted.
	db.Exec("update b set note = 'later' where id = 52")
	b.click("a.values")
	b.awaitText(".rows", "source new", "target old", "***")
	b.click("[rel=next]")
	b.awaitText(".rows", "id 51", "target later")
	b.inspect("rows")
	b.expect(`document.body.innerHTML.includes("ann@") + " " + document.querySelectorAll(":disabled").length`,
		"false 1")
	b.do(chromedp.SendKeys("[name=reason]", "known"))
	b.click("#accept button")
	b.awaitNotice("choose either some keys or all")
	b.click("[name=key]")
	b.click("#accept button")
	b.awaitText("#accepted", "id 51", "known")
	b.inspect("accepted")
	b.click("#accepted button")
	b.awaitText("#accepted", "Nothing is accepted")

	s.Configure("action_token: another" + settings)
	d.reload()
	d.awaitLog("configuration reloaded", 1)
	b.awaitNotice("the token has changed")

	// The token that only reads, as a browser's password.
	b.open(strings.Replace(proxy.URL, "//", "//me:read@", 1) + "/reconcile/jobs/j")
	s.Run("j", false)
	b.refresh()
	b.awaitText("main", "#2", "Sign in to run it")
	s.Configure("action_token: another" + strings.Replace(settings, "token: read", "token: changed", 1))
	d.reload()
	d.awaitLog("configuration reloaded", 2)
	b.awaitNotice("the token has changed")
}
