package daemon

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.uber.org/zap"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/history"
)

// maxListed is the most runs in one answer.
const maxListed = 10_000

var (
	errNoJob   = errors.New("no such job in the configuration")
	errNoTable = errors.New("no run of the job has such a table")
	errNoPage  = errors.New("no such page")
)

// badRequest is a mistake in what was asked.
type badRequest struct{ error }

// handler changes something only for a POST.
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
	mux.Handle("POST /api/jobs/{name}/run", action(d, d.runNow))
	mux.Handle("GET /api/jobs/{name}/accepted", api(d.requestedAcceptances))
	mux.Handle("POST /api/jobs/{name}/accept", action(d, d.acceptRequested))
	mux.Handle("POST /api/jobs/{name}/withdraw", action(d, d.withdrawRequested))
	mux.HandleFunc("POST "+signInPath, d.signIn)
	mux.HandleFunc("POST /sign-out", d.signOut)
	d.addDashboard(mux)
	const maxBody = 1 << 20
	return d.guard(http.MaxBytesHandler(mux, maxBody))
}

// healthz needs no token, so it does not say what is wrong with the folder, or where that is.
func (d *daemon) healthz(w http.ResponseWriter, r *http.Request) {
	if d.checkState(r.Context(), false) != nil {
		http.Error(w, "the state folder cannot be used", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

func (s *setup) requestedJob(r *http.Request) (*config.Job, error) {
	j, ok := s.Config.Jobs[r.PathValue("name")]
	if !ok {
		return nil, errNoJob
	}
	return j, nil
}

func (d *daemon) requestedJob(r *http.Request) (jobStatus, error) {
	j, err := d.setup.Load().requestedJob(r)
	if err != nil {
		return jobStatus{}, err
	}
	return d.jobStatus(r.Context(), j)
}

func (d *daemon) requestedRuns(r *http.Request) ([]history.Run, error) {
	filter, err := filterOf(r, 100)
	if err != nil {
		return nil, err
	}
	return d.store.Find(r.Context(), filter)
}

// runStatuses lists all that a run can be.
var runStatuses = append(slices.Clone(reconcile.Statuses), history.Running, history.Interrupted)

// filterOf reads which runs a request asks for.
func filterOf(r *http.Request, usualLimit int) (history.Filter, error) {
	filter := history.Filter{
		Job: cmp.Or(r.PathValue("name"), r.FormValue("job")), Status: reconcile.Status(r.FormValue("status")),
	}
	var err error
	filter.Limit, err = strconv.Atoi(cmp.Or(r.FormValue("limit"), strconv.Itoa(usualLimit)))
	if err != nil || filter.Limit < 1 || filter.Limit > maxListed {
		return filter, badRequest{fmt.Errorf("limit must be a number from 1 to %d", maxListed)}
	}
	if filter.Status != "" && !slices.Contains(runStatuses, filter.Status) {
		return filter, badRequest{fmt.Errorf("status must be one of %v", runStatuses)}
	}
	if text := r.FormValue("date"); text != "" {
		day, err := time.ParseInLocation(time.DateOnly, text, time.Local)
		if err != nil {
			return filter, badRequest{errors.New("date must be a day such as 2027-01-31")}
		}
		filter.Until = day.AddDate(0, 0, 1)
	}
	if filter.Before, err = numberOf(r, "before"); err != nil {
		return filter, err
	}
	filter.After, err = numberOf(r, "after")
	return filter, err
}

// numberOf returns a parameter that is a whole number, or 0 if it is absent.
func numberOf(r *http.Request, name string) (int64, error) {
	n, err := strconv.ParseUint(cmp.Or(r.FormValue(name), "0"), 10, 62)
	if err != nil {
		return 0, badRequest{fmt.Errorf("%s must be a whole number", name)}
	}
	return int64(n), nil
}

// flagOf returns a parameter that is true or false, and false if it is absent.
func flagOf(r *http.Request, name string) (bool, error) {
	set, err := strconv.ParseBool(cmp.Or(r.FormValue(name), "false"))
	if err != nil {
		return false, badRequest{fmt.Errorf("%s must be true or false", name)}
	}
	return set, nil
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
		answer(w, func() (T, error) { return read(r) })
	}
}

// answer writes what produce returns as JSON.
func answer[T any](w http.ResponseWriter, produce func() (T, error)) {
	w.Header().Set("Content-Type", "application/json")
	content, err := produce()
	if err != nil {
		w.WriteHeader(statusOf(err))
		_ = json.NewEncoder(w).Encode(map[string]string{"error": err.Error()})
		return
	}
	_ = json.NewEncoder(w).Encode(content)
}

func statusOf(err error) int {
	is := func(targets ...error) bool {
		return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) })
	}
	switch {
	case is(history.ErrNoRun, errNoJob, errNoTable, errNoPage):
		return http.StatusNotFound
	case errors.As(err, new(badRequest)):
		return http.StatusBadRequest
	case is(errNotSignedIn, errWrongToken):
		return http.StatusForbidden
	case is(errBusy):
		return http.StatusConflict
	case is(errStopping):
		return http.StatusServiceUnavailable
	}
	return http.StatusInternalServerError
}
