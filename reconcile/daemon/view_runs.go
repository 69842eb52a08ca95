package daemon

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/alert"
	"github.com/reconcile/reconcile/reconcile/history"
)

const (
	pageRuns = 50
	// maxCards is the most pairs that a run's page shows in full. The others get a line each.
	maxCards = 10
)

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
		Path: r.URL.EscapedPath()[1:], Query: r.URL.Query(), Statuses: runStatuses, Job: r.PathValue("name"),
	}
	filter, err := filterOf(r, pageRuns)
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

func (d *daemon) runsView(r *http.Request) (runsView, error) {
	list, err := listRuns(r, d.store.Find)
	return runsView{list, slices.Sorted(maps.Keys(d.setup.Load().Config.Jobs))}, err
}

// pairView is a pair in a run.
type pairView struct {
	history.Pair
	Job string
	Run int64
}

type runView struct {
	history.Run
	// Tally counts the pairs by their label, the worst first.
	Tally []count
	// Cards is the pairs that are shown in full, and Others the rest.
	Cards, Others []pairView
	// Only is set where the request has named one pair.
	Only     bool
	Commands alert.Commands
}

func (v runView) jobName() string { return v.Job }

func (d *daemon) runView(r *http.Request) (runView, error) {
	run, err := d.requestedRun(r)
	if err != nil {
		return runView{}, err
	}
	view, setup := runView{Run: run, Only: r.URL.Query().Has("table")}, d.setup.Load()
	if j := setup.Config.Jobs[run.Job]; j != nil {
		view.Commands = setup.commands(j, run)
	}
	pairs := worstFirst(run)
	for _, pair := range pairs {
		if view.Only && pair.Name != r.FormValue("table") {
			continue
		}
		at := slices.IndexFunc(view.Tally, func(c count) bool { return c.Kind == pair.Label() })
		if at < 0 {
			at, view.Tally = len(view.Tally), append(view.Tally, count{Kind: pair.Label()})
		}
		view.Tally[at].Rows++
		if view.Only || len(pairs) == 1 || pair.troubled() && len(view.Cards) < maxCards {
			view.Cards = append(view.Cards, pair)
		} else {
			view.Others = append(view.Others, pair)
		}
	}
	if view.Only && view.Cards == nil {
		return view, errNoTable
	}
	return view, nil
}

func (p pairView) troubled() bool {
	return p.Tone() == reconcile.StatusError || p.Tone() == reconcile.StatusDrift
}

// worstFirst orders a run's pairs by their colour, and within that by their status.
func worstFirst(run history.Run) (pairs []pairView) {
	for _, pair := range run.Pairs {
		pairs = append(pairs, pairView{pair, run.Job, run.ID})
	}
	rank := func(status reconcile.Status) int { return slices.Index(reconcile.Statuses, status) }
	slices.SortStableFunc(pairs, func(a, b pairView) int {
		return cmp.Or(rank(b.Tone())-rank(a.Tone()), rank(b.Status)-rank(a.Status))
	})
	return pairs
}

// tableView is the history of one pair.
type tableView struct {
	Latest pairView
	Runs   runList
}

func (v tableView) jobName() string { return v.Latest.Job }

func (d *daemon) tableView(r *http.Request) (tableView, error) {
	find := func(ctx context.Context, filter history.Filter) ([]history.Run, error) {
		return d.store.FindPair(ctx, r.FormValue("table"), filter)
	}
	latest, err := find(r.Context(), history.Filter{Job: r.PathValue("name"), Limit: 1})
	if len(latest) == 0 {
		return tableView{}, cmp.Or(err, errNoTable)
	}
	list, err := listRuns(r, find)
	return tableView{pairView{latest[0].Pairs[0], latest[0].Job, latest[0].ID}, list}, err
}
