package daemon

import (
	"context"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/reconcile/reconcile/dialects/dialecttest"
)

type browser struct {
	t   *testing.T
	ctx context.Context
}

func openBrowser(t *testing.T) browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(dialecttest.Program(t, "chromium")),
		chromedp.WSURLReadTimeout(time.Minute),
		chromedp.DisableGPU,
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-background-networking", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	return browser{t, ctx}
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// eval returns "" while a page is loading.
func (b browser) eval(script string) string {
	text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+script+")"))
	return text
}

func (b browser) awaitText(selector string, texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		eventually(b.t, text+" in "+selector, func() bool {
			return strings.Contains(b.eval("document.querySelector("+strconv.Quote(selector)+").innerText"), text)
		})
	}
}

func (b browser) prefer(scheme string) {
	must(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	}))
}

func TestDashboard(t *testing.T) {
	t.Parallel()
	b, s := openBrowser(t), newSite(t)
	const name = "<em>eu/orders?"
	s.db.Exec("insert into a values (4, '<em>key')")
	s.configure(`
jobs:
  "<em>eu/orders?": {source: db#a, target: db#c, key: [id, note], settle: 0s}
  columns: {source: db#a, target: db#c, settle: 0s}
  slow: {schedule: "@every 1s", source: db#a, target: db#c, settle: 1h}`)
	d := s.start()
	b.do(chromedp.Navigate(d.url))
	b.awaitText("article", name, "No runs yet")

	// The open page follows along.
	b.awaitText(".progress", "Settling")
	s.run(name, false)
	s.run("columns", false)
	b.awaitText("article .badge", "drift")
	const ratio = `Math.round(document.querySelector("rect.missing").getBBox().height /
		document.querySelector("rect.extra").getBBox().height)`
	height := b.eval(ratio)
	if height != "3" {
		t.Errorf("3 missing rows are drawn %q times as tall as 1 extra", height)
	}
	const outside = `performance.getEntriesByType("resource").filter(r => !r.name.startsWith(location.origin)).length`
	foreign := b.eval(outside)
	if foreign != "0" {
		t.Errorf("%q outside assets", foreign)
	}
	for scheme, want := range map[string]string{"light": "rgb(245, 246, 249)", "dark": "rgb(13, 16, 23)"} {
		b.prefer(scheme)
		if got := b.eval("getComputedStyle(document.body).backgroundColor"); got != want {
			t.Errorf("the %s background is %s", scheme, got)
		}
	}

	b.eval(`document.querySelector("article h2 a").click()`)
	b.awaitText("h1", name)
	b.eval(`document.querySelector("td a").click()`)
	b.awaitText(".details", `id=4, note="<em>key"`)
	if marked := b.eval(`document.querySelectorAll("em").length`); marked != "0" {
		t.Errorf("names and keys became %q elements", marked)
	}
	b.do(chromedp.Navigate(d.url + "/runs/" + strconv.FormatInt(s.runs("columns")[0].ID, 10)))
	b.awaitText(".details table", "COLUMNS THAT DIFFER", "note")

	d.stop()
	b.awaitText("nav", "does not answer")
}
