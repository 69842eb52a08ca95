package scheduler

import (
	"context"
	"time"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/history"
)

// JobStatus is a job as the API, the metrics and the dashboard show it. It comes
// from the history, so it outlives a restart and covers the runs of other processes.
type JobStatus struct {
	Name string `json:"name"`
	// State is "queued", "running", the status of the last run, or "new".
	State    string    `json:"state"`
	Schedule string    `json:"schedule,omitempty"`
	NextRun  time.Time `json:"next_run,omitzero"`
	// Overdue is set while a scheduled run has not ended in time.
	Overdue bool `json:"overdue,omitzero"`
	// Progress is set while this daemon runs the job.
	Progress *reconcile.Progress `json:"progress,omitempty"`
	history.Standing

	Config *config.Job `json:"-"`
	// Cron is Schedule as it is followed, and nil without one.
	Cron *config.Schedule `json:"-"`
}

// Statuses returns those of all the jobs, in the order of the configuration.
func (s *Scheduler) Statuses(ctx context.Context) ([]JobStatus, error) {
	var statuses []JobStatus
	for _, j := range s.Current().Config.JobList() {
		status, err := s.Status(ctx, j)
		if err != nil {
			return nil, err
		}
		statuses = append(statuses, status)
	}
	return statuses, nil
}

// Status returns how a job stands.
func (s *Scheduler) Status(ctx context.Context, j *config.Job) (JobStatus, error) {
	s.mu.Lock()
	e, a, unrecorded := s.entries[j.Name], s.active[j.Name], s.unrecorded[j.Name]
	s.mu.Unlock()
	// The history is read second, so that a run which is no longer active is in it.
	standing, err := s.Current().Store.Standing(ctx, j.Name)
	if unrecorded != nil && (standing.Last == nil || unrecorded.Started.After(standing.Last.Started)) {
		standing.Last, standing.Running, err = unrecorded, nil, nil
		if unrecorded.Completed() {
			standing.LastSuccess = unrecorded
		}
	}
	status := JobStatus{
		Name: j.Name, State: "new", Standing: standing, Overdue: a != nil && a.overdue.Load(), Config: j,
	}
	if e != nil {
		status.Cron, status.Schedule, status.NextRun = e.schedule, e.schedule.String(), *e.next.Load()
	}
	switch {
	case a != nil && a.started.Load() != nil:
		status.State, status.Progress = string(history.Running), new(a.meter.Read())
	case standing.Running != nil:
		status.State = string(history.Running)
	case a != nil:
		status.State = "queued"
	case standing.Last != nil:
		status.State = string(standing.Last.Status)
	}
	return status, err
}

// WithPairs returns a run of a [history.Standing] with its pairs.
func (s *Scheduler) WithPairs(ctx context.Context, run *history.Run) (history.Run, error) {
	if run.ID == 0 {
		return *run, nil
	}
	return s.Current().Store.Run(ctx, run.ID)
}

// Busy reports whether a run of the job is under way or waits for a slot.
func (s JobStatus) Busy() bool { return s.State == string(history.Running) || s.State == "queued" }
