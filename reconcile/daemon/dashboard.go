package daemon

import (
	"bytes"
	"embed"
	"html/template"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/history"
	"github.com/reconcile/reconcile/reconcile/report"
)

//go:embed web
var web embed.FS

// cardRuns is the number of runs in the chart of a job on the overview.
const cardRuns = 48

// page is what the layout around every page is given.
type page[T any] struct {
	DryRun  bool
	Content T
}

type overview struct {
	Jobs []jobView
	// The jobs by their last verdict.
	Agree, Drift, Failed int
	Running              int
}

type jobView struct {
	jobStatus
	Runs  []history.Run
	Chart chart
}

func (d *daemon) addDashboard(mux *http.ServeMux) {
	mux.Handle("GET /{$}", render(d, "overview.html", d.overview))
	mux.Handle("GET /jobs/{name}", render(d, "job.html", d.jobView))
	mux.Handle("GET /runs/{id}", render(d, "run.html", d.requestedRun))
	mux.Handle("GET /web/static/", http.FileServerFS(web))
}

func (d *daemon) overview(r *http.Request) (overview, error) {
	var o overview
	statuses, err := d.jobStatuses(r.Context())
	if err != nil {
		return o, err
	}
	for _, status := range statuses {
		runs, err := d.store.Runs(r.Context(), status.Name, cardRuns)
		if err != nil {
			return o, err
		}
		o.Jobs = append(o.Jobs, jobView{status, runs, newChart(runs)})
		if status.Running != nil {
			o.Running++
		}
		switch {
		case status.Last == nil:
		case status.Last.Status == reconcile.StatusError:
			o.Failed++
		case status.Last.Tone() == reconcile.StatusDrift:
			o.Drift++
		default:
			o.Agree++
		}
	}
	return o, nil
}

func (d *daemon) jobView(r *http.Request) (jobView, error) {
	status, err := d.requestedJob(r)
	if err != nil {
		return jobView{}, err
	}
	runs, err := d.requestedRuns(r)
	return jobView{status, runs, newChart(runs)}, err
}

func render[T any](d *daemon, file string, read func(*http.Request) (T, error)) http.HandlerFunc {
	pages := template.Must(template.New("layout.html").Funcs(template.FuncMap{
		"number":      humanize.Comma,
		"relative":    humanize.Time,
		"clock":       func(t time.Time) string { return t.Format("2 Jan 2006, 15:04:05 MST") },
		"join":        strings.Join,
		"segment":     url.PathEscape,
		"verdict":     report.Verdict,
		"structure":   report.Structure,
		"scope":       report.Scope,
		"omissions":   report.Omissions,
		"driftCounts": driftCounts,
		"rowCounts":   rowCounts,
		"writeCounts": writeCounts,
	}).ParseFS(web, "web/layout.html", "web/parts.html", "web/"+file))

	return func(w http.ResponseWriter, r *http.Request) {
		var html bytes.Buffer
		content, err := read(r)
		if err == nil {
			err = pages.Execute(&html, page[T]{d.DryRun, content})
		}
		if err != nil {
			http.Error(w, err.Error(), statusOf(err))
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = html.WriteTo(w)
	}
}
