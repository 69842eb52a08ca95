package dashboard

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/daemon/internal/api"
	"github.com/reconcile/reconcile/reconcile/history"
)

const pageRuns = 50

// runList is one page of runs.
type runList struct {
	Runs  []history.Run
	Chart chart
	// Path and Query are the page's own. Newer and Older are links, and empty at the ends.
	Path         string
	Query        url.Values
	Newer, Older string
	Statuses     []reconcile.Status
	// Job is empty in a list of every job's runs.
	Job string
}

// listRuns pages by ID, so that a page holds still as new runs arrive.
func listRuns(r *http.Request, find func(context.Context, history.Filter) ([]history.Run, error)) (runList, error) {
	list := runList{
		Path: r.URL.EscapedPath()[1:], Query: r.URL.Query(), Statuses: api.RunStatuses, Job: r.PathValue("name"),
	}
	filter, err := api.Filter(r, pageRuns)
	if err == nil {
		list.Runs, err = find(r.Context(), filter)
	}
	if err != nil || len(list.Runs) == 0 {
		return list, err
	}
	list.Chart = newChart(list.Runs, list.Query.Get("table"))
	link := func(beyond history.Filter, parameter string, id int64) string {
		if more, _ := find(r.Context(), beyond); len(more) == 0 {
			return ""
		}
		query := maps.Clone(list.Query)
		query.Del("before")
		query.Del("after")
		query.Set(parameter, strconv.FormatInt(id, 10))
		return list.Path + "?" + query.Encode()
	}
	filter.Limit, filter.Before, filter.After = 1, 0, list.Runs[0].ID
	list.Newer = link(filter, "after", filter.After)
	filter.Before, filter.After = list.Runs[len(list.Runs)-1].ID, 0
	list.Older = link(filter, "before", filter.Before)
	return list, nil
}

type runsView struct {
	Runs runList
	Jobs []string
}

func (d *Dashboard) runsView(r *http.Request) (runsView, error) {
	list, err := listRuns(r, d.store().Find)
	return runsView{list, slices.Sorted(maps.Keys(d.Current().Config.Jobs))}, err
}

// tableView is the history of one pair.
type tableView struct {
	Latest pairView
	Runs   runList
}

func (v tableView) jobName() string { return v.Latest.Job }

func (d *Dashboard) tableView(r *http.Request) (tableView, error) {
	find := func(ctx context.Context, filter history.Filter) ([]history.Run, error) {
		return d.store().FindPair(ctx, r.FormValue("table"), filter)
	}
	latest, err := find(r.Context(), history.Filter{Job: r.PathValue("name"), Limit: 1})
	if len(latest) == 0 {
		return tableView{}, cmp.Or(err, errNoTable)
	}
	list, err := listRuns(r, find)
	return tableView{pairView{latest[0].Pairs[0], latest[0].Job, latest[0].ID}, list}, err
}
