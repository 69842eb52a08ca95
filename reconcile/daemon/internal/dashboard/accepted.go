package dashboard

import (
	"cmp"
	"net/http"

	"github.com/reconcile/reconcile/reconcile/daemon/internal/api"
	"github.com/reconcile/reconcile/reconcile/history"
)

type acceptedView struct {
	Job         string
	Total       int
	Acceptances []history.Acceptance
	paging
}

func (v acceptedView) jobName() string { return v.Job }

func (d *Dashboard) acceptedView(r *http.Request) (acceptedView, error) {
	all, err := d.store().Acceptances(r.Context(), r.PathValue("name"))
	offset, badOffset := api.Number(r, "offset")
	return acceptedView{
		Job: r.PathValue("name"), Total: len(all), Acceptances: pageOf(all, offset),
		paging: newPaging(offset, offset+pageRows < int64(len(all))),
	}, cmp.Or(err, badOffset)
}
