package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	"go.uber.org/zap"

	"github.com/reconcile/reconcile/reconcile/history"
)

// maxReadingTime is how long a request may read the databases.
const maxReadingTime = 5 * time.Minute

var (
	errBusy     = errors.New("the job is already running or queued")
	errStopping = errors.New("the daemon is stopping")
)

// action serves a request that needs the action token.
func action[T any](d *daemon, act func(*http.Request) (T, error)) http.HandlerFunc {
	return api(func(r *http.Request) (none T, _ error) {
		if !d.mayAct(r) {
			return none, errNotSignedIn
		}
		return act(r)
	})
}

// runNow queues a run of a job. It is recorded and alerts as a scheduled one does, unless it is a dry run.
func (d *daemon) runNow(r *http.Request) (notice, error) {
	j, err := d.setup.Load().requestedJob(r)
	if err != nil {
		return notice{}, err
	}
	dryRun, err := flagOf(r, "dry_run")
	if err != nil {
		return notice{}, err
	}
	a := d.activate(j.Name)
	if a == nil {
		return notice{}, errBusy
	}
	a.dryRun = dryRun
	select {
	case d.requested <- func(ctx context.Context) { d.perform(ctx, j.Name, history.Dashboard, a) }:
	case <-d.stopping:
		return notice{}, errStopping
	}
	d.Log.Info("run requested", zap.String("job", j.Name), zap.String("from", r.RemoteAddr))
	return notice{Message: "Started " + j.Name + "."}, nil
}

// selectionOf reads the parameters table and key, which may be repeated.
func selectionOf(r *http.Request) Selection {
	return Selection{Table: r.FormValue("table"), Keys: r.Form["key"]}
}

// reading lets one request at a time read the databases, as each has a job's memory budget and connections.
func reading[T any](d *daemon, r *http.Request, read func(context.Context) (T, error)) (none T, _ error) {
	ctx, cancel := context.WithTimeoutCause(r.Context(), maxReadingTime,
		fmt.Errorf(`stopped after %s; use "reconcile diff --job" or "reconcile accept"`, maxReadingTime))
	defer cancel()
	select {
	case d.reader <- struct{}{}:
		defer func() { <-d.reader }()
		return read(ctx)
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}

type acceptAnswer struct {
	notice
	AcceptOutcome
}

func (d *daemon) acceptRequested(r *http.Request) (acceptAnswer, error) {
	setup := d.setup.Load()
	j, err := setup.requestedJob(r)
	if err != nil {
		return acceptAnswer{}, err
	}
	ask := AcceptRequest{
		Selection: selectionOf(r), Reason: r.FormValue("reason"), Until: r.FormValue("until"), By: "dashboard",
	}
	if ask.Run, err = numberOf(r, "run"); err != nil {
		return acceptAnswer{}, err
	}
	if err := cmp.Or(needsKeysOrAll(r), d.store.Check()); err != nil {
		return acceptAnswer{}, err
	}
	outcome, err := reading(d, r, func(ctx context.Context) (AcceptOutcome, error) {
		return d.accept(ctx, setup, j, ask, false)
	})
	if err != nil {
		return acceptAnswer{}, err
	}
	d.Log.Info("differences accepted", zap.String("job", j.Name), zap.Int("keys", len(outcome.Accepted)),
		zap.String("from", r.RemoteAddr))
	message := "Accepted " + english.Plural(len(outcome.Accepted), "key", "") + ". That counts from the next run."
	return acceptAnswer{notice{Message: strings.Join(append([]string{message}, outcome.Notes...), "\n")}, outcome}, nil
}

// needsKeysOrAll keeps a form in which nothing is ticked from meaning everything.
func needsKeysOrAll(r *http.Request) error {
	all, err := flagOf(r, "all")
	if err == nil && all == r.Form.Has("key") {
		return badRequest{errors.New("choose either some keys or all of them")}
	}
	return err
}

func (d *daemon) requestedAcceptances(r *http.Request) ([]history.Acceptance, error) {
	return d.acceptances(r.Context(), r.PathValue("name"), selectionOf(r))
}

func (d *daemon) withdrawRequested(r *http.Request) (notice, error) {
	acceptances, err := d.requestedAcceptances(r)
	if err := cmp.Or(needsKeysOrAll(r), err); err != nil {
		return notice{}, err
	}
	if err := d.store.Withdraw(r.Context(), r.PathValue("name"), acceptances); err != nil {
		return notice{}, err
	}
	d.Log.Info("acceptances withdrawn", zap.String("job", r.PathValue("name")), zap.Int("keys", len(acceptances)),
		zap.String("from", r.RemoteAddr))
	return notice{Message: "Withdrew " + english.Plural(len(acceptances), "acceptance", "") + "."}, nil
}
