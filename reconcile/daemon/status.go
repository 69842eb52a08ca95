package daemon

import (
	"context"
	"time"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/history"
)

// jobStatus is a job as the API, the metrics and the dashboard show it. It comes
// from the history, so it outlives a restart and covers the runs of other processes.
type jobStatus struct {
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

	config   *config.Job
	schedule *config.Schedule
}

func (d *daemon) jobStatuses(ctx context.Context) ([]jobStatus, error) {
	var statuses []jobStatus
	for _, j := range d.setup.Load().Config.JobList() {
		status, err := d.jobStatus(ctx, j)
		if err != nil {
			return nil, err
		}
		statuses = append(statuses, status)
	}
	return statuses, nil
}

func (d *daemon) jobStatus(ctx context.Context, j *config.Job) (jobStatus, error) {
	standing, err := d.store.Standing(ctx, j.Name)
	d.mu.Lock()
	e, a, unrecorded := d.entries[j.Name], d.active[j.Name], d.unrecorded[j.Name]
	d.mu.Unlock()
	if unrecorded != nil && (standing.Last == nil || unrecorded.Started.After(standing.Last.Started)) {
		standing.Last, standing.Running, err = unrecorded, nil, nil
		if unrecorded.Completed() {
			standing.LastSuccess = unrecorded
		}
	}
	status := jobStatus{
		Name: j.Name, State: "new", Standing: standing, Overdue: a != nil && a.overdue.Load(), config: j,
	}
	if e != nil {
		status.schedule, status.Schedule, status.NextRun = e.schedule, e.schedule.String(), *e.next.Load()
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

// withPairs returns a run of a [history.Standing] with its pairs.
func (d *daemon) withPairs(ctx context.Context, run *history.Run) (history.Run, error) {
	if run.ID == 0 {
		return *run, nil
	}
	return d.store.Run(ctx, run.ID)
}

// Busy reports whether a run of the job is under way or waits for a slot.
func (s jobStatus) Busy() bool { return s.State == string(history.Running) || s.State == "queued" }

// count is a number of rows under the name that logs, metrics and pages share.
type count struct {
	Kind string
	Rows int64
}

func driftCounts(c reconcile.Amounts) []count {
	return []count{{"missing", c.Missing}, {"changed", c.Changed}, {"extra", c.Extra}}
}

func rowCounts(c reconcile.Counts) []count {
	return []count{
		{"source", c.Source}, {"target", c.Target}, {"equal", c.Equal},
		{"missing", c.Missing}, {"changed", c.Changed}, {"extra", c.Extra}, {"in_flight", c.InFlight},
		{"accepted", c.Accepted},
	}
}

func writeCounts(w reconcile.Writes) []count {
	return []count{
		{"inserted", w.Inserted}, {"updated", w.Updated}, {"deleted", w.Deleted},
		{"rejected", w.Rejected}, {"gone", w.Gone}, {"skipped", w.Skipped},
	}
}
