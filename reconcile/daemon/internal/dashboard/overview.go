package dashboard

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/daemon/internal/scheduler"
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
	scheduler.JobStatus
	Strip []stripPart
	// Tables names those of the last run that match the search.
	Tables []string
}

// groupOf returns the name of the overview's group for the job's last verdict, or "" if it has none.
func groupOf(s scheduler.JobStatus) string {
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

func isIn(s scheduler.JobStatus, group string) bool {
	return group == groupOf(s) || group == "Running" && s.State == string(history.Running)
}

func (d *Dashboard) overview(r *http.Request) (overview, error) {
	o := overview{Search: r.FormValue("q"), Show: r.FormValue("show"), Groups: []jobGroup{
		{"Failed", "error", 0}, {"Drifted", "drift", 0}, {"Running", "running", 0}, {"Agree", "equal", 0},
	}}
	statuses, err := d.Jobs.Statuses(r.Context())
	if err != nil {
		return o, err
	}
	for _, status := range statuses {
		for i, group := range o.Groups {
			if isIn(status, group.Name) {
				o.Groups[i].Jobs++
			}
		}
		if o.Show != "" && !isIn(status, o.Show) {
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
	order := []string{"Failed", "Drifted", "", "Agree"}
	urgency := func(line jobLine) int { return slices.Index(order, groupOf(line.JobStatus)) }
	slices.SortStableFunc(o.Jobs, func(a, b jobLine) int { return cmp.Compare(urgency(a), urgency(b)) })
	return o, nil
}

// jobLine returns a job's line, and whether the search is in its name, its last error or a table's name.
func (d *Dashboard) jobLine(
	r *http.Request, status scheduler.JobStatus, search string,
) (line jobLine, found bool, err error) {
	matches := func(text string) bool { return strings.Contains(strings.ToLower(text), strings.ToLower(search)) }
	line, found = jobLine{JobStatus: status}, matches(status.Name)
	if !found && status.Last != nil {
		tables, err := d.store().PairNames(r.Context(), status.Last.ID)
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
	runs, err := d.store().Runs(r.Context(), status.Name, stripRuns)
	line.Strip = newStrip(runs)
	return line, true, err
}
