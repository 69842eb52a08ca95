package daemon

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/reconcile/reconcile/reconcile/browsertest"
)

type browser struct {
	t   *testing.T
	ctx context.Context
}

func openBrowser(t *testing.T) browser {
	return browser{t, browsertest.Start(t, chromedp.IgnoreCertErrors)} // The tests have a proxy of their own.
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

// expect fails unless a script gives some text.
func (b browser) expect(script, want string) {
	b.t.Helper()
	if got := b.eval(script); got != want {
		b.t.Errorf("%s\ngave %q, want %q", script, got, want)
	}
}

func (b browser) open(address string) {
	b.t.Helper()
	b.do(chromedp.Navigate(address))
}

// refresh has the page update itself now, rather than at its next tick. One that a tick overtakes is made again.
func (b browser) refresh() {
	b.eval(`window.refreshed = false, (async () => {
		for (let mine; mine !== latest; await refresh()) mine = latest + 1;
		window.refreshed = true;
	})()`)
	eventually(b.t, "the refresh", func() bool { return b.eval("window.refreshed") == "true" })
}

func (b browser) click(selector string) {
	b.t.Helper()
	b.do(chromedp.Click(selector))
}

func (b browser) resize(width, height int64) {
	must(chromedp.Call(b.ctx, emulation.SetDeviceMetricsOverride,
		emulation.SetDeviceMetricsOverrideParams{Width: width, Height: height, DeviceScaleFactor: 1}))
}

// awaitNotice waits for a notice, which must be within the window.
func (b browser) awaitNotice(text string) {
	b.t.Helper()
	b.refresh()
	b.awaitText("#notices", text)
	b.expect(`(r => r.top >= 0 && r.bottom <= innerHeight)(notices.getBoundingClientRect())`, "true")
}

// lowContrast lists the texts whose contrast with their background, by the formula of WCAG 2, is under 4.5.
const lowContrast = `(() => {
	const canvas = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
	const luminance = (colors) => {
		for (const color of colors) { canvas.fillStyle = color; canvas.fillRect(0, 0, 1, 1); }
		const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map(v => v / 255)
			.map(v => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4);
		return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
	};
	const layers = (e) => e ? [...layers(e.parentElement), getComputedStyle(e).backgroundColor] : [];
	const hasText = (e) => e.checkVisibility() && [...e.childNodes].some(n => n.nodeType == 3 && n.data.trim());
	return [...document.body.querySelectorAll("*")].filter(hasText).filter(e => {
		const ratio = luminance(layers(e)) / luminance([getComputedStyle(e).color]);
		return Math.max(ratio, 1 / ratio) < 4.5;
	}).map(e => e.outerHTML.slice(0, 80)).slice(0, 3);
})()`

// inspect checks a page's contrast in both themes, and that it fits a phone. If RECONCILE_SCREENSHOTS names a folder,
// it saves pictures there.
func (b browser) inspect(name string) {
	b.t.Helper()
	for _, view := range []struct {
		scheme string
		width  int64
	}{{"dark", 390}, {"light", 1280}} {
		b.prefer(view.scheme)
		b.resize(view.width, 800)
		b.expect(lowContrast, "")
		b.expect(`document.documentElement.scrollWidth <= innerWidth`, "true")
		if folder := os.Getenv("RECONCILE_SCREENSHOTS"); folder != "" {
			picture := must(chromedp.Run(b.ctx, chromedp.CaptureScreenshot()))
			_ = os.WriteFile(filepath.Join(folder, name+"-"+view.scheme+".png"), picture, 0o600)
		}
	}
}
