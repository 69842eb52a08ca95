package dashboard

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/alert"
	"github.com/reconcile/reconcile/reconcile/history"
	"github.com/reconcile/reconcile/reconcile/wording"
)

// maxCards is the most pairs that a run's page shows in full. The others get a line each.
const maxCards = 10

// pairView is a pair in a run.
type pairView struct {
	history.Pair
	Job string
	Run int64
}

type runView struct {
	history.Run
	// Tally counts the pairs by their label, the worst first.
	Tally []wording.NamedCount
	// Cards is the pairs that are shown in full, and Others the rest.
	Cards, Others []pairView
	// Only is set where the request has named one pair.
	Only     bool
	Commands alert.Commands
}

func (v runView) jobName() string { return v.Job }

func (d *Dashboard) runView(r *http.Request) (runView, error) {
	run, err := d.Run(r)
	if err != nil {
		return runView{}, err
	}
	view, current := runView{Run: run, Only: r.URL.Query().Has("table")}, d.Current()
	if j := current.Config.Jobs[run.Job]; j != nil {
		view.Commands = current.Commands(j, run)
	}
	pairs := worstFirst(run)
	for _, pair := range pairs {
		if view.Only && pair.Name != r.FormValue("table") {
			continue
		}
		at := slices.IndexFunc(view.Tally, func(c wording.NamedCount) bool { return c.Kind == pair.Label() })
		if at < 0 {
			at, view.Tally = len(view.Tally), append(view.Tally, wording.NamedCount{Kind: pair.Label()})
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
