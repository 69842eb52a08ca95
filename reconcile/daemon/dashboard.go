package daemon

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"html/template"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/klauspost/compress/gzhttp"

	"github.com/reconcile/reconcile/reconcile/history"
	"github.com/reconcile/reconcile/reconcile/report"
)

//go:embed web
var web embed.FS

// page is what the layout around every page is given.
type page[T any] struct {
	// Root leads from the page to the dashboard's top, which a proxy may serve under a path. Static leads on to the
	// styles and scripts.
	Root, Static string
	SignedIn     bool
	Notices      []notice
	Content      T
}

// notice is a line that stays in view at the top of a page, or the answer to an action.
type notice struct {
	Tone    string `json:"-"`
	Message string `json:"message"`
}

func (d *daemon) addDashboard(mux *http.ServeMux) {
	mux.Handle("GET /{$}", render(d, "overview.html", d.overview))
	mux.Handle("GET /jobs/{name}", render(d, "job.html", d.jobView))
	mux.Handle("GET /jobs/{name}/table", render(d, "table.html", d.tableView))
	mux.Handle("GET /jobs/{name}/rows", render(d, "rows.html", d.rowsView))
	mux.Handle("GET /jobs/{name}/accepted", render(d, "accepted.html", d.acceptedView))
	mux.Handle("GET /runs", render(d, "runs.html", d.runsView))
	mux.Handle("GET /runs/{id}", render(d, "run.html", d.runView))
	mux.Handle("GET "+signInPath, render(d, "signin.html", func(*http.Request) (bool, error) { return true, nil }))
	mux.Handle("GET /", render(d, "error.html", func(*http.Request) (string, error) { return "", errNoPage }))
	static := gzhttp.GzipHandler(http.FileServerFS(web))
	mux.Handle("GET /web/static/", static)
	// The page for signing in needs no token, so neither do the files that it loads.
	mux.Handle("GET "+signInPath+"/web/static/", http.StripPrefix(signInPath, static))
}

// notices returns what is wrong with the daemon as a whole, and with the job that a page is about.
func (d *daemon) notices(r *http.Request, content any) (all []notice) {
	cfg := d.setup.Load().Config
	if about, ok := content.(interface{ jobName() string }); ok && cfg.Jobs[about.jobName()] == nil {
		all = append(all, notice{"drift", about.jobName() + " is no longer in the configuration. This is its history."})
	}
	if err := d.stateFault(r.Context()); err != nil {
		all = append(all, notice{"error", fmt.Sprintf(
			"The state folder cannot be used, so nothing is updated or deleted: %v", err)})
	}
	if fault := d.reloadFault.Load(); fault != nil {
		all = append(all, notice{"error", "The last reload was refused, and the old configuration stays: " + *fault})
	}
	if unset := cfg.AllUnset(); len(unset) > 0 {
		all = append(all, notice{"error", errors.Join(unset...).Error()})
	}
	if d.DryRun {
		all = append(all, notice{"queued", "Dry run: nothing is written."})
	}
	return all
}

var templateFuncs = template.FuncMap{
	"number": humanize.Comma,
	"plural": func(n int64, noun string) string {
		return humanize.Comma(n) + " " + english.PluralWord(int(n), noun, "")
	},
	"clock":       func(t time.Time) string { return t.Format("2 Jan 2006, 15:04:05 MST") },
	"join":        strings.Join,
	"words":       func(name any) string { return strings.ReplaceAll(fmt.Sprint(name), "_", " ") },
	"jobLink":     func(name string) string { return jobPath(name)[1:] },
	"tableLink":   tableLink,
	"id":          func(name string) string { return fmt.Sprintf("%.6x", sha256.Sum256([]byte(name))) },
	"keyParts":    keyParts,
	"verdict":     report.Verdict,
	"scope":       report.Scope,
	"structure":   report.Structure,
	"trend":       report.Trend,
	"omissions":   report.Omissions,
	"rowsLeft":    report.RowsLeft,
	"driftCounts": driftCounts,
	"writeCounts": writeCounts,
}

func tableLink(job, table string) string {
	return jobPath(job)[1:] + "/table?table=" + url.QueryEscape(table)
}

// exactText is a value as a page shows it, to be copied.
type exactText struct {
	Name, Text string
	// Escaped is set for text that a page cannot hold, or that would not be seen. Text is then a quoted string.
	Escaped bool
}

func newExactText(name, text string) exactText {
	invisible := func(r rune) bool { return !unicode.IsPrint(r) }
	if text == "" || !utf8.ValidString(text) || strings.ContainsFunc(text, invisible) {
		return exactText{name, strconv.Quote(text), text != ""}
	}
	return exactText{Name: name, Text: text}
}

func keyParts(key history.Key, columns []string) (parts []exactText) {
	for _, column := range columns {
		parts = append(parts, newExactText(column, key.Value(column)))
	}
	return parts
}

func parsePage(file string) *template.Template {
	return template.Must(template.New("layout.html").Funcs(templateFuncs).
		ParseFS(web, "web/layout.html", "web/parts.html", "web/"+file))
}

// render serves a page. A request that already has it as it stands gets no body, so an open page costs little.
func render[T any](d *daemon, file string, read func(*http.Request) (T, error)) http.Handler {
	content := sync.OnceValue(func() *template.Template { return parsePage(file) })
	return gzhttp.GzipHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var html bytes.Buffer
		view, err := read(r)
		if err == nil {
			err = content().Execute(&html, newPage(d, r, view))
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		if err != nil {
			w.WriteHeader(statusOf(err))
			_ = errorPage().Execute(w, newPage(d, r, err.Error()))
			return
		}
		version := fmt.Sprintf("%.12x", sha256.Sum256(html.Bytes()))
		w.Header().Set("ETag", `W/"`+version+`"`)
		if strings.Contains(r.Header.Get("If-None-Match"), version) {
			w.WriteHeader(http.StatusNotModified)
			return
		}
		_, _ = html.WriteTo(w)
	}))
}

var errorPage = sync.OnceValue(func() *template.Template { return parsePage("error.html") })

func newPage[T any](d *daemon, r *http.Request, content T) page[T] {
	p := page[T]{
		Root:   cmp.Or(strings.Repeat("../", strings.Count(r.URL.EscapedPath(), "/")-1), "./"),
		Static: "web/static", SignedIn: d.mayAct(r), Content: content,
	}
	if strings.HasPrefix(r.URL.Path, signInPath) {
		p.Static = signInPath[1:] + "/" + p.Static // Anyone may see this page, so it has no notices.
	} else {
		p.Notices = d.notices(r, content)
	}
	return p
}
