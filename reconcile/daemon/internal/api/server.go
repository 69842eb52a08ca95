package api

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/semaphore"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile/accept"
	"github.com/reconcile/reconcile/reconcile/daemon/access"
	"github.com/reconcile/reconcile/reconcile/daemon/internal/health"
	"github.com/reconcile/reconcile/reconcile/daemon/internal/scheduler"
	"github.com/reconcile/reconcile/reconcile/history"
	"github.com/reconcile/reconcile/reconcile/recorder"
)

// MaxReadingTime is how long a request may read the databases.
const MaxReadingTime = 5 * time.Minute

// Server answers the requests that [access.Guard.Wrap] has admitted.
type Server struct {
	// Current returns the recorder of the configuration in force.
	Current func() *recorder.Recorder
	Jobs    *scheduler.Scheduler
	State   *health.Monitor
	Guard   *access.Guard

	log *zap.Logger
	// reader is held while a request reads the databases.
	reader *semaphore.Weighted
}

// New returns a server for the jobs of a scheduler.
func New(jobs *scheduler.Scheduler, state *health.Monitor, guard *access.Guard) *Server {
	return &Server{jobs.Current, jobs, state, guard, jobs.Log, semaphore.NewWeighted(1)}
}

// Register adds the API's routes. Only a POST changes anything.
func (s *Server) Register(mux *http.ServeMux) {
	mux.HandleFunc("GET /healthz", s.healthz)
	mux.Handle("GET /api/jobs", answer(s.jobStatuses))
	mux.Handle("GET /api/jobs/{name}", answer(s.jobStatus))
	mux.Handle("GET /api/jobs/{name}/accepted", answer(s.acceptances))
	mux.Handle("GET /api/runs", answer(s.runs))
	mux.Handle("GET /api/runs/{id}", answer(s.Run))
	mux.Handle("POST /api/jobs/{name}/run", action(s, s.runNow))
	mux.Handle("POST /api/jobs/{name}/accept", action(s, s.accept))
	mux.Handle("POST /api/jobs/{name}/withdraw", action(s, s.withdraw))
	mux.HandleFunc("POST "+access.SignInPath, func(w http.ResponseWriter, r *http.Request) {
		writeJSON(w, done{"Signed in."}, s.Guard.SignIn(w, r))
	})
	mux.HandleFunc("POST /sign-out", func(w http.ResponseWriter, _ *http.Request) {
		s.Guard.SignOut(w)
		writeJSON(w, done{"Signed out."}, nil)
	})
}

// healthz needs no token, so it does not say what is wrong with the folder, or where that is.
func (s *Server) healthz(w http.ResponseWriter, r *http.Request) {
	if s.State.Check(r.Context()) != nil {
		http.Error(w, "the state folder cannot be used", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

// Job returns the job that a request's path names, and the recorder whose configuration has it.
func (s *Server) Job(r *http.Request) (*recorder.Recorder, *config.Job, error) {
	current := s.Current()
	j, ok := current.Config.Jobs[r.PathValue("name")]
	if !ok {
		return nil, nil, NotFound("no such job in the configuration")
	}
	return current, j, nil
}

// Run returns the run that a request's path names, with its pairs.
func (s *Server) Run(r *http.Request) (history.Run, error) {
	id, err := strconv.ParseInt(r.PathValue("id"), 10, 64)
	if err != nil {
		return history.Run{}, history.ErrNoRun
	}
	return s.Current().Store.Run(r.Context(), id)
}

// ReadDatabases lets one request at a time do so, as each takes a job's memory budget and connections.
func (s *Server) ReadDatabases(r *http.Request, read func(context.Context) error) error {
	ctx, cancel := context.WithTimeoutCause(r.Context(), MaxReadingTime,
		fmt.Errorf(`stopped after %s; use "reconcile diff --job" or "reconcile accept"`, MaxReadingTime))
	defer cancel()
	if s.reader.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	defer s.reader.Release(1)
	return read(ctx)
}

func (s *Server) jobStatuses(r *http.Request) ([]scheduler.JobStatus, error) {
	return s.Jobs.Statuses(r.Context())
}

func (s *Server) jobStatus(r *http.Request) (scheduler.JobStatus, error) {
	_, j, err := s.Job(r)
	if err != nil {
		return scheduler.JobStatus{}, err
	}
	return s.Jobs.Status(r.Context(), j)
}

func (s *Server) runs(r *http.Request) ([]history.Run, error) {
	filter, err := Filter(r, 100)
	if err != nil {
		return nil, err
	}
	return s.Current().Store.Find(r.Context(), filter)
}

func (s *Server) acceptances(r *http.Request) ([]history.Acceptance, error) {
	return accept.List(r.Context(), s.Current().Store, r.PathValue("name"), selectionOf(r))
}
