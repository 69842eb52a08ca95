package dashboard

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/daemon/internal/scheduler"
)

type jobView struct {
	scheduler.JobStatus
	// Configured is unset for a job of which only the history is left, and Writes set for one that may write.
	Configured, Writes bool
	Runs               runList
	// Troubled is the worst pairs of the last run, and MoreTroubled counts the others that have a problem.
	Troubled     []pairView
	MoreTroubled int
	Accepted     int64
}

func (v jobView) jobName() string { return v.Name }

func (d *Dashboard) jobView(r *http.Request) (view jobView, err error) {
	_, j, missing := d.Job(r)
	if missing != nil {
		j = &config.Job{Name: r.PathValue("name")}
	}
	view.Configured, view.Writes = missing == nil, !d.Jobs.DryRun && mayWrite(j)
	if view.JobStatus, err = d.Jobs.Status(r.Context(), j); err != nil {
		return view, err
	}
	if missing != nil {
		if runs, err := d.store().Runs(r.Context(), j.Name, 1); len(runs) == 0 {
			return view, cmp.Or(err, missing)
		}
	}
	if view.Last != nil && view.Last.Tone() != reconcile.StatusEqual {
		last, err := d.Jobs.WithPairs(r.Context(), view.Last)
		if err != nil {
			return view, err
		}
		troubled := slices.DeleteFunc(worstFirst(last), func(pair pairView) bool { return !pair.troubled() })
		view.Troubled, view.MoreTroubled = troubled[:min(len(troubled), maxCards)], max(len(troubled)-maxCards, 0)
	}
	if view.Accepted, err = d.store().CountAcceptances(r.Context(), j.Name); err != nil {
		return view, err
	}
	view.Runs, err = listRuns(r, d.store().Find)
	return view, err
}

// mayWrite reports whether a run of the job can change a table, or the result of a comparison.
func mayWrite(j *config.Job) bool {
	for _, override := range j.Overrides {
		if override.Write != nil {
			return true
		}
	}
	return j.Write != nil || j.Compare != nil && j.Compare.Out.From != ""
}
