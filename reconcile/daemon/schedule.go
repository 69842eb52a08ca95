package daemon

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/robfig/cron/v3"
	"go.uber.org/zap"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/history"
	"github.com/reconcile/reconcile/reconcile/job"
)

// allSlots is shared out evenly among max_jobs runs, so that a reload can change the cap while some are under way.
const allSlots = 1 << 60

// entry is a job's schedule as cron follows it: from where it was last served
// rather than from now, so that runs missed while no daemon was up come due at once, as one.
type entry struct {
	id       cron.EntryID
	schedule *config.Schedule
	next     atomic.Pointer[time.Time]
	asked    bool // by cron alone

	// The daemon's mutex guards these.
	served  time.Time
	trigger history.Trigger
}

// Next implements [cron.Schedule].
func (e *entry) Next(now time.Time) time.Time {
	if e.asked {
		e.next.Store(new(e.schedule.Next(now)))
	}
	e.asked = true
	return *e.next.Load()
}

// activity is a run that is due or under way.
type activity struct {
	due    time.Time
	dryRun bool
	meter  reconcile.Meter
	// started is nil while the run waits for a slot.
	started atomic.Pointer[time.Time]
	overdue atomic.Bool
}

// schedule puts a configuration in force. Runs under way finish as they began.
func (d *daemon) schedule(ctx context.Context, setup *setup) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.setup.Store(setup)
	d.metrics.configured(setup)
	d.startWriteCounters(ctx, setup)
	old := d.entries
	d.entries = map[string]*entry{}
	for _, j := range setup.Config.JobList() {
		schedule, err := config.ParseSchedule(j.Schedule, j.Timezone)
		if err != nil {
			continue // The configuration is valid, so the job has no schedule.
		}
		if e := old[j.Name]; e != nil && e.schedule.String() == schedule.String() {
			d.entries[j.Name] = e
			delete(old, j.Name)
			continue
		}
		d.entries[j.Name] = d.resume(ctx, j.Name, schedule)
	}
	for _, e := range old {
		d.cron.Remove(e.id)
	}
	if len(d.entries) == 0 {
		d.Log.Warn("no job has a schedule")
	}
}

func (d *daemon) resume(ctx context.Context, name string, schedule *config.Schedule) *entry {
	now := time.Now()
	served, err := d.store.Resume(context.WithoutCancel(ctx), name, schedule.String(), now)
	if err != nil {
		d.Log.Error("cannot tell whether a run was missed", zap.String("job", name), zap.Error(err))
		served = now
	}
	e := &entry{schedule: schedule, served: served, trigger: history.Scheduled}
	first := schedule.Next(served)
	if first.Before(now) {
		e.trigger = history.CatchUp
	}
	e.next.Store(&first)
	e.id = d.cron.Schedule(e, cron.FuncJob(func() { d.fire(ctx, name, e) }))
	d.Log.Info("job scheduled", zap.String("job", name), zap.Stringer("schedule", schedule), zap.Time("next", first))
	return e
}

// fire makes the run that has come due, unless the job's last is still going.
func (d *daemon) fire(ctx context.Context, name string, e *entry) {
	if ctx.Err() != nil {
		return
	}
	now := time.Now()
	d.mu.Lock()
	before, trigger := e.served, e.trigger
	e.served, e.trigger = now, history.Scheduled
	d.mu.Unlock()

	a := d.activate(name)
	// Served before it is made, a run that kills the process is not repeated at every restart.
	d.markServed(ctx, name, e, now)
	if a == nil {
		d.metrics.skipped.WithLabelValues(name).Inc()
		d.Log.Warn("run skipped: the last one has not ended", zap.String("job", name))
		return
	}
	if interrupted := d.perform(ctx, name, trigger, a); interrupted {
		d.markServed(ctx, name, e, before)
	}
}

// activate notes that a run of the job is due. It returns nil if one already is.
func (d *daemon) activate(name string) *activity {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.active[name] != nil {
		return nil
	}
	d.active[name] = &activity{due: time.Now().Truncate(time.Millisecond)}
	return d.active[name]
}

func (d *daemon) markServed(ctx context.Context, name string, e *entry, upTo time.Time) {
	err := d.store.Serve(context.WithoutCancel(ctx), name, e.schedule.String(), upTo)
	if err != nil && d.checkState(ctx, false) == nil {
		d.Log.Error("cannot write the history", zap.String("job", name), zap.Error(err))
	}
}

// perform waits for a slot, runs the job as it is configured by then, and ends its activity.
func (d *daemon) perform(ctx context.Context, name string, trigger history.Trigger, a *activity) (interrupted bool) {
	defer func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.active, name)
	}()
	var watch sync.WaitGroup
	watching, stopWatching := context.WithCancel(ctx)
	defer watch.Wait()
	defer stopWatching()
	d.mu.Lock()
	if e := d.entries[name]; e != nil {
		watch.Go(func() { d.watchOverdue(watching, name, e.schedule, a) })
	}
	d.mu.Unlock()

	share := allSlots / int64(cmp.Or(d.setup.Load().Config.MaxJobs, config.DefaultMaxJobs))
	if d.slots.Acquire(ctx, share) != nil {
		return true
	}
	defer d.slots.Release(share)
	setup := d.setup.Load()
	j, ok := setup.Config.Jobs[name]
	if !ok {
		return false
	}
	budget := cmp.Or(j.Memory, reconcile.DefaultMemory)
	d.addBudget(budget)
	defer d.addBudget(-budget)
	a.started.Store(new(time.Now()))
	result, run := d.run(ctx, request{
		setup: setup, job: j, trigger: trigger, silent: a.dryRun,
		options: job.Options{
			DryRun: d.DryRun || a.dryRun, Meter: &a.meter,
			Paired: func(table string) { d.metrics.startWrites(name, table) },
		},
		ended: d.ended,
	})
	result.Close()
	d.metrics.countPauses(name, &a.meter)
	return run.Status == history.Interrupted
}

// ended counts and logs a run, and keeps it if the history has not.
func (d *daemon) ended(run history.Run, result *reconcile.Result) {
	d.metrics.count(run)
	logRun(d.Log, run, result)
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.unrecorded, run.Job)
	if run.ID == 0 && run.Status != history.Interrupted {
		d.unrecorded[run.Job] = &run
	}
}

func (d *daemon) addBudget(change config.Size) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.budget += change
	if d.LimitMemory != nil {
		d.LimitMemory(d.budget)
	}
}
