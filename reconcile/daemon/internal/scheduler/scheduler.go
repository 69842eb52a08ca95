package scheduler

import (
	"context"
	"errors"
	"sync"

	"github.com/robfig/cron/v3"
	"go.uber.org/zap"
	"golang.org/x/sync/semaphore"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/history"
	"github.com/reconcile/reconcile/reconcile/recorder"
)

// Why a run cannot be started.
var (
	ErrBusy     = errors.New("the job is already running or queued")
	ErrStopping = errors.New("the daemon is stopping")
)

// Options is what a scheduler works with.
type Options struct {
	// Current returns the recorder of the configuration in force.
	Current  func() *recorder.Recorder
	State    recorder.StateMonitor
	Observer Observer
	Log      *zap.Logger
	// DryRun makes every job an audit. Alerts are still sent.
	DryRun bool
	// LimitMemory, if set, is told the sum of the running jobs' budgets whenever it changes.
	LimitMemory func(config.Size)
}

// Observer is told what becomes of the runs.
type Observer interface {
	// Skipped is for a run that came due before the job's last had ended.
	Skipped(job string)
	// Paired is for each table that a run is about to compare.
	Paired(job, table string)
	// Ended is for each attempt, and Paused for the time that a run and its retries gave way.
	Ended(history.Run)
	Paused(job string, meter *reconcile.Meter)
}

// Scheduler starts runs. It is safe for concurrent use.
type Scheduler struct {
	Options
	// ctx is that of every run, which outlives the request that asked for it.
	ctx       context.Context
	cron      *cron.Cron
	slots     *semaphore.Weighted
	requested sync.WaitGroup

	// mu guards what follows. The maps are by job.
	mu      sync.Mutex
	stopped bool
	budget  config.Size
	entries map[string]*entry
	active  map[string]*activity
	// unrecorded holds the latest run of a job, if the history could not take it.
	unrecorded map[string]*history.Run
}

// Start follows the schedules of the configuration in force, until ctx ends. Call [Scheduler.Wait] then.
func Start(ctx context.Context, options Options) *Scheduler {
	s := &Scheduler{
		Options:    options,
		ctx:        ctx,
		cron:       cron.New(cron.WithLogger(cron.DiscardLogger)),
		slots:      semaphore.NewWeighted(allSlots),
		active:     map[string]*activity{},
		unrecorded: map[string]*history.Run{},
	}
	s.Reschedule()
	s.cron.Start()
	return s
}

// Wait starts no more runs, and returns once those under way have ended.
func (s *Scheduler) Wait() {
	s.mu.Lock()
	s.stopped = true
	s.mu.Unlock()
	<-s.cron.Stop().Done()
	s.requested.Wait()
}

// RunNow queues a run of a job. It is recorded and alerts as a scheduled one does, unless it is a dry run.
func (s *Scheduler) RunNow(name string, dryRun bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped {
		return ErrStopping
	}
	a := s.activate(name)
	if a == nil {
		return ErrBusy
	}
	a.dryRun = dryRun
	s.requested.Go(func() { s.perform(name, history.Dashboard, a) })
	return nil
}
