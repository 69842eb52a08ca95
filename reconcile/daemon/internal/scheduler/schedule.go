package scheduler

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/robfig/cron/v3"
	"go.uber.org/zap"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile/history"
)

// entry is a job's schedule as cron follows it: from where it was last served
// rather than from now, so that runs missed while no daemon was up come due at once, as one.
type entry struct {
	id       cron.EntryID
	schedule *config.Schedule
	next     atomic.Pointer[time.Time]
	// asked is set once cron has asked for the first time, which is then in next. Only cron touches it.
	asked bool

	// The scheduler's mutex guards these.
	served  time.Time       // up to when due runs have been handled
	trigger history.Trigger // that of the next run
}

// Next implements [cron.Schedule].
func (e *entry) Next(now time.Time) time.Time {
	if e.asked {
		e.next.Store(new(e.schedule.Next(now)))
	}
	e.asked = true
	return *e.next.Load()
}

// Reschedule follows the schedules of the configuration that is now in force. Runs under way finish as they began.
func (s *Scheduler) Reschedule() {
	s.mu.Lock()
	defer s.mu.Unlock()
	old := s.entries
	s.entries = map[string]*entry{}
	for _, j := range s.Current().Config.JobList() {
		schedule, err := config.ParseSchedule(j.Schedule, j.Timezone)
		if err != nil {
			continue // The configuration is valid, so the job has no schedule.
		}
		if e := old[j.Name]; e != nil && e.schedule.String() == schedule.String() {
			s.entries[j.Name] = e
			delete(old, j.Name)
			continue
		}
		s.entries[j.Name] = s.resume(j.Name, schedule)
	}
	for _, e := range old {
		s.cron.Remove(e.id)
	}
	if len(s.entries) == 0 {
		s.Log.Warn("no job has a schedule")
	}
}

func (s *Scheduler) resume(name string, schedule *config.Schedule) *entry {
	now := time.Now()
	served, err := s.Current().Store.RegisterSchedule(context.WithoutCancel(s.ctx), name, schedule.String(), now)
	if err != nil {
		s.Log.Error("cannot tell whether a run was missed", zap.String("job", name), zap.Error(err))
		served = now
	}
	e := &entry{schedule: schedule, served: served, trigger: history.Scheduled}
	first := schedule.Next(served)
	if first.Before(now) {
		e.trigger = history.CatchUp
	}
	e.next.Store(&first)
	e.id = s.cron.Schedule(e, cron.FuncJob(func() { s.fire(name, e) }))
	s.Log.Info("job scheduled", zap.String("job", name), zap.Stringer("schedule", schedule), zap.Time("next", first))
	return e
}

// fire makes the run that has come due, unless the job's last is still going.
func (s *Scheduler) fire(name string, e *entry) {
	if s.ctx.Err() != nil {
		return
	}
	now := time.Now()
	s.mu.Lock()
	before, trigger := e.served, e.trigger
	e.served, e.trigger = now, history.Scheduled
	a := s.activate(name)
	s.mu.Unlock()

	// Served before it is made, a run that kills the process is not repeated at every restart.
	s.markServed(name, e, now)
	if a == nil {
		s.Observer.Skipped(name)
		s.Log.Warn("run skipped: the last one has not ended", zap.String("job", name))
		return
	}
	if interrupted := s.perform(name, trigger, a); interrupted {
		s.markServed(name, e, before)
	}
}

func (s *Scheduler) markServed(name string, e *entry, upTo time.Time) {
	err := s.Current().Store.MarkServed(context.WithoutCancel(s.ctx), name, e.schedule.String(), upTo)
	if err != nil && s.State.Check(s.ctx) == nil {
		s.Log.Error("cannot write the history", zap.String("job", name), zap.Error(err))
	}
}
