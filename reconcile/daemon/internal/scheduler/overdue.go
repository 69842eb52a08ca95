package scheduler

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
	"github.com/reconcile/reconcile/reconcile/internal/work"
	"github.com/reconcile/reconcile/reconcile/wording"
)

// leastOverdue keeps a job with a very short interval from being overdue during its first run.
const leastOverdue = 15 * time.Second

// watchOverdue announces a scheduled run that has not ended in time. It returns when ctx ends, as it does with the run.
func (s *Scheduler) watchOverdue(ctx context.Context, name string, schedule *config.Schedule, a *activity) {
	j := s.Current().Config.Jobs[name]
	if j == nil {
		return
	}
	if s.waitUntilOverdue(ctx, j, schedule, a) != nil {
		return
	}
	// The notifier drops the repetitions, unless the alert has not arrived or is due again.
	for {
		message := fmt.Sprintf("The run that was due at %s %s.", wording.InUTC(a.due), s.describeDelay(a))
		if !a.overdue.Swap(true) {
			s.Log.Error("job overdue", zap.String("job", name), zap.String("reason", message))
		}
		s.Current().Announce(alert.Problem{Kind: alert.Overdue, Job: name, Since: a.due, Message: message})
		if work.Sleep(ctx, time.Minute) != nil {
			return
		}
	}
}

// waitUntilOverdue fails if ctx ends first.
func (s *Scheduler) waitUntilOverdue(ctx context.Context, j *config.Job, schedule *config.Schedule, a *activity) error {
	if j.Alert != nil && j.Alert.Overdue > 0 {
		return work.Sleep(ctx, j.Alert.Overdue)
	}
	if err := work.Sleep(ctx, max(time.Until(schedule.Next(a.due)), leastOverdue)); err != nil {
		return err
	}
	// A job that is known to outlast its interval gets twice its longest time.
	longest, _ := s.Current().Store.Longest(ctx, j.Name)
	since := *cmp.Or(a.started.Load(), &a.due)
	return cmp.Or(work.Sleep(ctx, time.Until(since.Add(2*longest))), ctx.Err())
}

func (s *Scheduler) describeDelay(a *activity) string {
	if started := a.started.Load(); started != nil {
		phase := cmp.Or(a.meter.Read().Phase, "connecting")
		return fmt.Sprintf("has not ended after %s, and is %s", time.Since(*started).Round(time.Second), phase)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var holders []string
	for name, other := range s.active {
		if other.started.Load() != nil {
			holders = append(holders, name)
		}
	}
	slices.Sort(holders)
	return "has not started, as max_jobs are running: " + strings.Join(holders, ", ")
}
