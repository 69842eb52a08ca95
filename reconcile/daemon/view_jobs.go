package daemon

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/history"
)

// stripRuns is the number of runs that the overview shows of each job.
const stripRuns = 24

type overview struct {
	// Jobs is those that match Search and are in the group Show, problems first.
	Jobs         []jobLine
	Search, Show string
	// Groups counts all the jobs.
	Groups []jobGroup
}

type jobGroup struct {
	Name, Tone string
	Jobs       int
}

type jobLine struct {
	jobStatus
	Strip []stripPart
	// Tables names those of the last run that match the search.
	Tables []string
}

// group returns the name of the overview's group for the job's last verdict, or "" if it has none.
func (s jobStatus) group() string {
	switch {
	case s.Overdue, s.Last != nil && s.Last.Status == reconcile.StatusError:
		return "Failed"
	case s.Last == nil:
		return ""
	case s.Last.Tone() == reconcile.StatusDrift:
		return "Drifted"
	}
	return "Agree"
}

func (s jobStatus) isIn(group string) bool {
	return group == s.group() || group == "Running" && s.State == string(history.Running)
}

func (d *daemon) overview(r *http.Request) (overview, error) {
	o := overview{Search: r.FormValue("q"), Show: r.FormValue("show"), Groups: []jobGroup{
		{"Failed", "error", 0}, {"Drifted", "drift", 0}, {"Running", "running", 0}, {"Agree", "equal", 0},
	}}
	statuses, err := d.jobStatuses(r.Context())
	if err != nil {
		return o, err
	}
	for _, status := range statuses {
		for i, group := range o.Groups {
			if status.isIn(group.Name) {
				o.Groups[i].Jobs++
			}
		}
		if o.Show != "" && !status.isIn(o.Show) {
			continue
		}
		line, found, err := d.jobLine(r, status, strings.TrimSpace(o.Search))
		if err != nil {
			return o, err
		} else if found {
			o.Jobs = append(o.Jobs, line)
		}
	}
	// Starting a run moves no job, so the list holds still until a verdict changes.
	urgency := func(line jobLine) int { return slices.Index([]string{"Failed", "Drifted", "", "Agree"}, line.group()) }
	slices.SortStableFunc(o.Jobs, func(a, b jobLine) int { return cmp.Compare(urgency(a), urgency(b)) })
	return o, nil
}

// jobLine returns a job's line, and whether the search is in its name, its last error or a table's name.
func (d *daemon) jobLine(r *http.Request, status jobStatus, search string) (line jobLine, found bool, err error) {
	matches := func(text string) bool { return strings.Contains(strings.ToLower(text), strings.ToLower(search)) }
	line, found = jobLine{jobStatus: status}, matches(status.Name)
	if !found && status.Last != nil {
		tables, err := d.store.PairNames(r.Context(), status.Last.ID)
		if err != nil {
			return line, false, err
		}
		const maxTables = 5
		line.Tables = slices.DeleteFunc(tables, func(name string) bool { return !matches(name) })
		line.Tables = line.Tables[:min(len(line.Tables), maxTables)]
		found = len(line.Tables) > 0 || matches(status.Last.Error)
	}
	if !found {
		return line, false, nil
	}
	runs, err := d.store.Runs(r.Context(), status.Name, stripRuns)
	line.Strip = newStrip(runs)
	return line, true, err
}

type jobView struct {
	jobStatus
	// Configured is unset for a job of which only the history is left, and Writes set for one that may write.
	Configured, Writes bool
	Runs               runList
	// Troubled is the worst pairs of the last run, and MoreTroubled counts the others that have a problem.
	Troubled     []pairView
	MoreTroubled int
	Accepted     int64
}

func (v jobView) jobName() string { return v.Name }

func (d *daemon) jobView(r *http.Request) (view jobView, err error) {
	j, missing := d.setup.Load().requestedJob(r)
	if missing != nil {
		j = &config.Job{Name: r.PathValue("name")}
	}
	view.Configured, view.Writes = missing == nil, !d.DryRun && mayWrite(j)
	if view.jobStatus, err = d.jobStatus(r.Context(), j); err != nil {
		return view, err
	}
	if missing != nil {
		if runs, err := d.store.Runs(r.Context(), j.Name, 1); len(runs) == 0 {
			return view, cmp.Or(err, missing)
		}
	}
	if view.Last != nil && view.Last.Tone() != reconcile.StatusEqual {
		last, err := d.withPairs(r.Context(), view.Last)
		if err != nil {
			return view, err
		}
		troubled := slices.DeleteFunc(worstFirst(last), func(pair pairView) bool { return !pair.troubled() })
		view.Troubled, view.MoreTroubled = troubled[:min(len(troubled), maxCards)], max(len(troubled)-maxCards, 0)
	}
	if view.Accepted, err = d.store.CountAcceptances(r.Context(), j.Name); err != nil {
		return view, err
	}
	view.Runs, err = listRuns(r, d.store.Find)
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
