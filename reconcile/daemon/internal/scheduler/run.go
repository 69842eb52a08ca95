package scheduler

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/history"
	"github.com/reconcile/reconcile/reconcile/job"
	"github.com/reconcile/reconcile/reconcile/recorder"
)

// allSlots is shared out evenly among max_jobs runs, so that a reload can change the cap while some are under way.
const allSlots = 1 << 60

// activity is a run that is due or under way.
type activity struct {
	due    time.Time
	dryRun bool
	meter  reconcile.Meter
	// started is nil while the run waits for a slot.
	started atomic.Pointer[time.Time]
	overdue atomic.Bool
}

// activate notes that a run of the job is due. It returns nil if one already is. The caller holds the mutex.
func (s *Scheduler) activate(name string) *activity {
	if s.active[name] != nil {
		return nil
	}
	s.active[name] = &activity{due: time.Now().Truncate(time.Millisecond)}
	return s.active[name]
}

// perform waits for a slot, runs the job as it is configured by then, and ends its activity.
func (s *Scheduler) perform(name string, trigger history.Trigger, a *activity) (interrupted bool) {
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.active, name)
	}()
	var watch sync.WaitGroup
	watching, stopWatching := context.WithCancel(s.ctx)
	defer watch.Wait()
	defer stopWatching()
	s.mu.Lock()
	if e := s.entries[name]; e != nil {
		watch.Go(func() { s.watchOverdue(watching, name, e.schedule, a) })
	}
	s.mu.Unlock()

	share := allSlots / int64(cmp.Or(s.Current().Config.MaxJobs, config.DefaultMaxJobs))
	if s.slots.Acquire(s.ctx, share) != nil {
		return true
	}
	defer s.slots.Release(share)
	current := s.Current()
	j, ok := current.Config.Jobs[name]
	if !ok {
		return false
	}
	budget := cmp.Or(j.Memory, reconcile.DefaultMemory)
	s.addBudget(budget)
	defer s.addBudget(-budget)
	a.started.Store(new(time.Now()))
	result, run := current.Record(s.ctx, recorder.Request{
		Job: j, Trigger: trigger, Silent: a.dryRun, State: s.State, Ended: s.ended,
		Options: job.Options{
			DryRun: s.DryRun || a.dryRun, Meter: &a.meter,
			Paired: func(table string) { s.Observer.Paired(name, table) },
		},
	})
	result.Close()
	s.Observer.Paused(name, &a.meter)
	return run.Status == history.Interrupted
}

// ended counts and logs a run, and keeps it if the history has not.
func (s *Scheduler) ended(run history.Run, result *reconcile.Result) {
	s.Observer.Ended(run)
	logRun(s.Log, run, result)
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.unrecorded, run.Job)
	if run.ID == 0 && run.Status != history.Interrupted {
		s.unrecorded[run.Job] = &run
	}
}

func (s *Scheduler) addBudget(change config.Size) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.budget += change
	if s.LimitMemory != nil {
		s.LimitMemory(s.budget)
	}
}
