package api

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/accept"
	"github.com/reconcile/reconcile/reconcile/history"
)

// maxListed is the most runs in one answer.
const maxListed = 10_000

// RunStatuses lists all that a run can be.
var RunStatuses = append(slices.Clone(reconcile.Statuses), history.Running, history.Interrupted)

// Filter reads which runs a request asks for.
func Filter(r *http.Request, usualLimit int) (history.Filter, error) {
	filter := history.Filter{
		Job: cmp.Or(r.PathValue("name"), r.FormValue("job")), Status: reconcile.Status(r.FormValue("status")),
	}
	var err error
	filter.Limit, err = strconv.Atoi(cmp.Or(r.FormValue("limit"), strconv.Itoa(usualLimit)))
	if err != nil || filter.Limit < 1 || filter.Limit > maxListed {
		return filter, badRequest{fmt.Errorf("limit must be a number from 1 to %d", maxListed)}
	}
	if filter.Status != "" && !slices.Contains(RunStatuses, filter.Status) {
		return filter, badRequest{fmt.Errorf("status must be one of %v", RunStatuses)}
	}
	if text := r.FormValue("date"); text != "" {
		day, err := time.ParseInLocation(time.DateOnly, text, time.Local)
		if err != nil {
			return filter, badRequest{errors.New("date must be a day such as 2027-01-31")}
		}
		filter.Until = day.AddDate(0, 0, 1)
	}
	if filter.Before, err = Number(r, "before"); err != nil {
		return filter, err
	}
	filter.After, err = Number(r, "after")
	return filter, err
}

// Number returns a parameter that is a whole number, or 0 if it is absent.
func Number(r *http.Request, name string) (int64, error) {
	n, err := strconv.ParseUint(cmp.Or(r.FormValue(name), "0"), 10, 62)
	if err != nil {
		return 0, badRequest{fmt.Errorf("%s must be a whole number", name)}
	}
	return int64(n), nil
}

// flagOf returns a parameter that is true or false, and false if it is absent.
func flagOf(r *http.Request, name string) (bool, error) {
	set, err := strconv.ParseBool(cmp.Or(r.FormValue(name), "false"))
	if err != nil {
		return false, badRequest{fmt.Errorf("%s must be true or false", name)}
	}
	return set, nil
}

// selectionOf reads the parameters table and key, which may be repeated.
func selectionOf(r *http.Request) accept.Selection {
	return accept.Selection{Table: r.FormValue("table"), Keys: r.Form["key"]}
}

// needsKeysOrAll keeps a form in which nothing is ticked from meaning everything.
func needsKeysOrAll(r *http.Request) error {
	all, err := flagOf(r, "all")
	if err == nil && all == r.Form.Has("key") {
		return badRequest{errors.New("choose either some keys or all of them")}
	}
	return err
}
