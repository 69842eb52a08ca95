package daemon

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile/alert"
)

// leastOverdue keeps a job with a very short interval from being overdue during its first run.
const leastOverdue = 15 * time.Second

// watchOverdue announces a scheduled run that has not ended in time. It returns when ctx ends, as it does with the run.
func (d *daemon) watchOverdue(ctx context.Context, name string, schedule *config.Schedule, a *activity) {
	j := d.setup.Load().Config.Jobs[name]
	if j == nil {
		return
	}
	if j.Alert != nil && j.Alert.Overdue > 0 {
		sleep(ctx, j.Alert.Overdue)
	} else if sleep(ctx, max(time.Until(schedule.Next(a.due)), leastOverdue)) {
		// A job that is known to outlast its interval gets twice its longest time.
		longest, _ := d.store.Longest(ctx, name)
		since := a.due
		if started := a.started.Load(); started != nil {
			since = *started
		}
		sleep(ctx, time.Until(since.Add(2*longest)))
	}
	// The notifier drops the repetitions, unless the alert has not arrived or is due again.
	for ; ctx.Err() == nil; sleep(ctx, time.Minute) {
		message := fmt.Sprintf("The run that was due at %s %s.", a.due.UTC().Format("2006-01-02 15:04:05 MST"),
			d.describeDelay(a))
		if !a.overdue.Swap(true) {
			d.Log.Error("job overdue", zap.String("job", name), zap.String("reason", message))
		}
		setup := d.setup.Load()
		if j := setup.Config.Jobs[name]; j != nil {
			d.notifier.NotifyProblem(setup.rule(j), alert.Problem{
				Kind: alert.Overdue, Job: name, Since: a.due, Message: message, URL: setup.link(jobPath(name)),
			})
		}
	}
}

func (d *daemon) describeDelay(a *activity) string {
	if started := a.started.Load(); started != nil {
		phase := cmp.Or(a.meter.Read().Phase, "connecting")
		return fmt.Sprintf("has not ended after %s, and is %s", time.Since(*started).Round(time.Second), phase)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	var holders []string
	for name, other := range d.active {
		if other.started.Load() != nil {
			holders = append(holders, name)
		}
	}
	slices.Sort(holders)
	return "has not started, as max_jobs are running: " + strings.Join(holders, ", ")
}

// sleep waits, and reports false if ctx ended first.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-time.After(duration):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
