package dashboard

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/klauspost/compress/gzhttp"

	"github.com/reconcile/reconcile/reconcile/daemon/access"
	"github.com/reconcile/reconcile/reconcile/daemon/internal/api"
	"github.com/reconcile/reconcile/reconcile/history"
)

var (
	errNoTable error = api.NotFound("no run of the job has such a table")
	errNoPage  error = api.NotFound("no such page")
)

// Dashboard draws the pages.
type Dashboard struct {
	*api.Server
	// ReloadFault returns why the latest reload was refused, or nil.
	ReloadFault func() error
}

func (d *Dashboard) store() *history.Store { return d.Current().Store }

// Register adds the pages and the files that they load.
func (d *Dashboard) Register(mux *http.ServeMux) {
	mux.Handle("GET /{$}", render(d, "overview.html", d.overview))
	mux.Handle("GET /jobs/{name}", render(d, "job.html", d.jobView))
	mux.Handle("GET /jobs/{name}/table", render(d, "table.html", d.tableView))
	mux.Handle("GET /jobs/{name}/rows", render(d, "rows.html", d.rowsView))
	mux.Handle("GET /jobs/{name}/accepted", render(d, "accepted.html", d.acceptedView))
	mux.Handle("GET /runs", render(d, "runs.html", d.runsView))
	mux.Handle("GET /runs/{id}", render(d, "run.html", d.runView))
	mux.Handle("GET "+access.SignInPath, render(d, "signin.html", func(*http.Request) (_ struct{}, _ error) { return }))
	mux.Handle("GET /", render(d, "error.html", func(*http.Request) (string, error) { return "", errNoPage }))
	static := gzhttp.GzipHandler(http.FileServerFS(web))
	mux.Handle("GET /web/static/", static)
	// The page for signing in needs no token, so neither do the files that it loads.
	mux.Handle("GET "+access.SignInPath+"/web/static/", http.StripPrefix(access.SignInPath, static))
}

// jobPage is the content of a page that is about one job.
type jobPage interface{ jobName() string }

// notice is a line that stays in view at the top of a page.
type notice struct{ Tone, Message string }

// notices returns what is wrong with the daemon as a whole, and with the job that a page is about, if any.
func (d *Dashboard) notices(r *http.Request, about jobPage) (all []notice) {
	cfg := d.Current().Config
	if about != nil && cfg.Jobs[about.jobName()] == nil {
		all = append(all, notice{"drift", about.jobName() + " is no longer in the configuration. This is its history."})
	}
	if err := d.State.Fault(r.Context()); err != nil {
		all = append(all, notice{"error", fmt.Sprintf(
			"The state folder cannot be used, so nothing is updated or deleted: %v", err)})
	}
	if fault := d.ReloadFault(); fault != nil {
		all = append(all, notice{"error", fmt.Sprintf(
			"The last reload was refused, and the old configuration stays: %v", fault)})
	}
	if unset := cfg.AllUnset(); len(unset) > 0 {
		all = append(all, notice{"error", errors.Join(unset...).Error()})
	}
	if d.Jobs.DryRun {
		all = append(all, notice{"queued", "Dry run: nothing is written."})
	}
	return all
}
