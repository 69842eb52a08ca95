package dashboard

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/daemon/access"
	"github.com/reconcile/reconcile/reconcile/daemon/internal/api"
	"github.com/reconcile/reconcile/reconcile/history"
	"github.com/reconcile/reconcile/reconcile/internal/display"
	"github.com/reconcile/reconcile/reconcile/value"
)

// rowsView is a page of a pair's differences, as the databases have them now. None of it is stored.
type rowsView struct {
	// Latest is the pair in the last run that compared it.
	Latest pairView
	// Asks is set where the rows are not read, since another site's page has led here.
	Asks bool
	// Whole is set where the table was compared afresh. Otherwise only the keys of Latest were looked up, and Settled
	// counts those of this page that are no longer drift.
	Whole   bool
	Settled int
	// Total counts the differing rows, and Accepted those beside them that are accepted.
	Total, Accepted int64
	// Unpaired names the columns that one side lacks now, and whose values are therefore not compared.
	Unpaired []string
	Rows     []liveRow
	paging
}

func (v rowsView) jobName() string { return v.Latest.Job }

type liveRow struct {
	history.Acceptance
	// Age is "new" for a difference that the last run was the first to find, and "changed" for one that it did not find
	// so, which cannot be accepted yet.
	Age   string
	Cells []liveCell
}

// liveCell has both sides of a cell that differs, and otherwise the one value in Source.
type liveCell struct {
	Column         string
	Differs        bool
	Source, Target display.Marked
}

func (d *Dashboard) rowsView(r *http.Request) (view rowsView, err error) {
	table := r.FormValue("table")
	current, j, err := d.Job(r)
	if !d.Guard.MayAct(r) || err != nil {
		return view, cmp.Or(err, access.ErrNotSignedIn)
	}
	runs, err := d.store().FindPair(r.Context(), table, history.Filter{Job: j.Name, Limit: pageRuns})
	at := slices.IndexFunc(runs, history.Run.Completed)
	if at < 0 {
		return view, cmp.Or(err, errNoTable)
	}
	view.Latest = pairView{runs[at].Pairs[0], j.Name, runs[at].ID}
	site := r.Header.Get("Sec-Fetch-Site")
	view.Asks = site == "cross-site" || site == "same-site"
	if view.Asks {
		return view, nil
	}
	if view.Offset, err = api.Number(r, "offset"); err != nil {
		return view, err
	}
	remembered, err := d.store().Differences(r.Context(), j.Name, table)
	if err != nil {
		return view, err
	}
	var keys []value.Cells
	if !r.Form.Has("whole") && history.Keys(remembered) != nil {
		keys = history.Keys(pageOf(remembered, view.Offset))
	}
	view.Whole = keys == nil
	err = d.ReadDatabases(r, func(ctx context.Context) error {
		result, err := current.Inspect(ctx, j, map[string][]value.Cells{table: keys})
		if err != nil {
			return err
		}
		defer result.Close()
		at := slices.IndexFunc(result.Pairs, func(pair *reconcile.PairResult) bool { return pair.Name == table })
		if at < 0 {
			return errNoTable
		}
		return view.fill(result.Pairs[at], remembered)
	})
	return view, err
}

// fill takes the page's rows from a pair that has just been compared.
func (v *rowsView) fill(pair *reconcile.PairResult, remembered []history.Difference) error {
	if side := pair.Schema.Absent; side != "" {
		return fmt.Errorf("the %s has no table %s now", side, pair.Name)
	}
	more := false
	v.Unpaired = slices.Concat(pair.Schema.SourceOnly, pair.Schema.TargetOnly)
	v.Total, v.Accepted = pair.RowsLeft().Total(), pair.Counts.Accepted
	if !v.Whole {
		v.Total, more = v.Latest.RowsCounted().Total(), v.Offset+pageRows < int64(len(remembered))
		remembered = pageOf(remembered, v.Offset)
	}
	known := map[reconcile.Hash]history.Difference{}
	for _, d := range remembered {
		known[d.KeyHash] = d
	}
	index := int64(-1)
	for d, err := range pair.Differences(reconcile.Missing | reconcile.Changed | reconcile.Extra) {
		if err != nil {
			return err
		}
		before, isKnown := known[d.KeyHash]
		index++
		if v.Whole && index < v.Offset || !v.Whole && !isKnown {
			continue
		}
		if len(v.Rows) == pageRows {
			more = true
			break
		}
		row := liveRow{Acceptance: history.NewAcceptance(pair, d), Cells: liveCells(pair, d.Finding)}
		if before.RowsHash != d.RowsHash {
			row.Age = "changed"
		} else if before.FirstRun == v.Latest.Run && v.Latest.New != nil {
			row.Age = "new"
		}
		v.Rows = append(v.Rows, row)
	}
	if !v.Whole {
		v.Settled = len(remembered) - len(v.Rows)
	}
	v.paging = newPaging(v.Offset, more)
	return nil
}

// liveCells returns the cells of a row other than its key, those that differ first.
func liveCells(pair *reconcile.PairResult, row reconcile.Finding) []liveCell {
	const width = 300
	var differing, others []liveCell
	for i, v := range row.Present().All() {
		name := pair.Columns[i].Name
		if slices.Contains(row.Changed, i) {
			sides := display.Difference(v, row.Target.At(i), width)
			differing = append(differing, liveCell{name, true, sides[0], sides[1]})
		} else if !slices.Contains(pair.KeyColumns, i) {
			others = append(others, liveCell{Column: name, Source: display.Marked{{Text: display.Value(v, width)}}})
		}
	}
	return append(differing, others...)
}
