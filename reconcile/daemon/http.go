package daemon

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.uber.org/zap"

	"github.com/reconcile/reconcile/reconcile/history"
)

// maxListed is the most runs in one answer.
const maxListed = 10_000

var (
	errNoJob    = errors.New("no such job in the configuration")
	errBadLimit = fmt.Errorf("limit must be a number from 1 to %d", maxListed)
)

// handler serves only GET and HEAD: nothing can be changed through it.
func (d *daemon) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", d.healthz)
	mux.Handle("GET /metrics", promhttp.HandlerFor(d.metrics.registry, promhttp.HandlerOpts{
		ErrorHandling: promhttp.ContinueOnError, ErrorLog: zap.NewStdLog(d.Log),
	}))
	mux.Handle("GET /api/jobs", api(func(r *http.Request) ([]jobStatus, error) { return d.jobStatuses(r.Context()) }))
	mux.Handle("GET /api/jobs/{name}", api(d.requestedJob))
	mux.Handle("GET /api/runs", api(d.requestedRuns))
	mux.Handle("GET /api/runs/{id}", api(d.requestedRun))
	d.addDashboard(mux)
	return d.guard(mux)
}

// healthz needs no token, so it does not say what is wrong with the folder, or where that is.
func (d *daemon) healthz(w http.ResponseWriter, r *http.Request) {
	if d.stateFault(r.Context()) != nil {
		http.Error(w, "the state folder cannot be used", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

func (d *daemon) requestedJob(r *http.Request) (jobStatus, error) {
	j, ok := d.setup.Load().Config.Jobs[r.PathValue("name")]
	if !ok {
		return jobStatus{}, errNoJob
	}
	return d.jobStatus(r.Context(), j)
}

func (d *daemon) requestedRuns(r *http.Request) ([]history.Run, error) {
	limit, err := strconv.Atoi(cmp.Or(r.FormValue("limit"), "100"))
	if err != nil || limit < 1 || limit > maxListed {
		return nil, errBadLimit
	}
	return d.store.Runs(r.Context(), cmp.Or(r.PathValue("name"), r.FormValue("job")), limit)
}

func (d *daemon) requestedRun(r *http.Request) (history.Run, error) {
	id, err := strconv.ParseInt(r.PathValue("id"), 10, 64)
	if err != nil {
		return history.Run{}, history.ErrNoRun
	}
	return d.store.Run(r.Context(), id)
}

func api[T any](read func(*http.Request) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		answer, err := read(r)
		if err != nil {
			w.WriteHeader(statusOf(err))
			_ = json.NewEncoder(w).Encode(map[string]string{"error": err.Error()})
			return
		}
		_ = json.NewEncoder(w).Encode(answer)
	}
}

func statusOf(err error) int {
	switch {
	case errors.Is(err, history.ErrNoRun), errors.Is(err, errNoJob):
		return http.StatusNotFound
	case errors.Is(err, errBadLimit):
		return http.StatusBadRequest
	}
	return http.StatusInternalServerError
}
