package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/robfig/cron/v3"
	"go.uber.org/zap"
	"golang.org/x/sync/semaphore"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile/alert"
	"github.com/reconcile/reconcile/reconcile/history"
	"github.com/reconcile/reconcile/reconcile/job"
)

// Options is what a daemon needs from the program around it.
type Options struct {
	// Load reads and validates the configuration, at the start and for each reload.
	Load func() (*job.Runner, error)
	// Reload asks for the configuration to be read again.
	Reload <-chan os.Signal
	// DryRun makes every job an audit. Alerts are still sent.
	DryRun bool
	Log    *zap.Logger
	// LimitMemory, if set, is told the sum of the running jobs' budgets whenever it changes.
	LimitMemory func(config.Size)
}

type daemon struct {
	Options
	recorder
	started time.Time
	setup   atomic.Pointer[setup]
	metrics *metrics
	cron    *cron.Cron
	slots   *semaphore.Weighted
	health  stateHealth
	// reloadFault is why the latest reload was refused, if it was.
	reloadFault atomic.Pointer[string]
	actionToken atomic.Pointer[config.Secret]
	// requested takes the runs that are asked for over HTTP, until stopping is closed.
	requested chan func(context.Context)
	stopping  chan struct{}
	// reader is full while a request reads the databases.
	reader chan struct{}

	// mu guards what follows. The maps are by job.
	mu      sync.Mutex
	budget  config.Size
	entries map[string]*entry
	active  map[string]*activity
	// unrecorded holds the latest run of a job, if the history could not take it.
	unrecorded map[string]*history.Run
}

// Run runs the daemon until ctx is cancelled. The runs under way then commit the
// batch in hand, and Run returns nil. No failure of a job ends it.
func Run(ctx context.Context, options Options) error { return runOn(ctx, options, listen) }

// runOn is [Run] with a way to open the listener.
func runOn(ctx context.Context, options Options, listen func(*setup) (net.Listener, error)) error {
	d, err := open(ctx, options)
	if err != nil {
		return err
	}
	if err := d.lockState(); err != nil {
		d.close(0)
		return err
	}
	defer d.health.release()
	defer d.Log.Info("stopped")
	defer d.close(stopGrace)

	listener, err := listen(d.setup.Load())
	if err != nil {
		return err
	}
	return d.serve(ctx, listener)
}

func open(ctx context.Context, options Options) (*daemon, error) {
	d := &daemon{
		Options:    options,
		started:    time.Now(),
		cron:       cron.New(cron.WithLogger(cron.DiscardLogger)),
		slots:      semaphore.NewWeighted(allSlots),
		entries:    map[string]*entry{},
		active:     map[string]*activity{},
		reader:     make(chan struct{}, 1),
		requested:  make(chan func(context.Context)),
		stopping:   make(chan struct{}),
		unrecorded: map[string]*history.Run{},
	}
	setup, err := d.load()
	if err != nil {
		return nil, err
	}
	store, err := history.Open(context.WithoutCancel(ctx), string(setup.Config.State))
	if err != nil {
		return nil, err
	}
	d.setup.Store(setup)
	store.SetMasks(func(name string) map[string][]string { return d.setup.Load().Masks(name) })
	d.renewActionToken()
	d.metrics = newMetrics(d)
	d.recorder = recorder{store, alert.NewNotifier(store, d.Log, d.metrics.deliveryFailed), d.Log, d}
	return d, nil
}

func (d *daemon) serve(ctx context.Context, listener net.Listener) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	server := &http.Server{
		Handler:      d.handler(),
		ReadTimeout:  10 * time.Second,
		WriteTimeout: maxReadingTime + time.Minute,
		IdleTimeout:  2 * time.Minute,
		ErrorLog:     zap.NewStdLog(d.Log),
	}
	served := make(chan error, 1)
	go func() {
		err := server.Serve(listener)
		stop(err)
		served <- err
	}()

	setup := d.setup.Load()
	d.Log.Info("daemon started", zap.String("dashboard", "http://"+listener.Addr().String()),
		zap.String("state", string(setup.Config.State)), zap.Bool("dry_run", d.DryRun))
	d.watchState(ctx)
	d.schedule(ctx, setup)
	d.cron.Start()
	var requested sync.WaitGroup
	for tick := time.Tick(stateCheckEvery); ctx.Err() == nil; {
		select {
		case run := <-d.requested:
			requested.Go(func() { run(ctx) })
		case <-tick:
			d.watchState(ctx)
		case <-d.Reload:
			_ = d.checkState(ctx, true)
			d.reload(ctx)
		case <-ctx.Done():
		}
	}

	d.Log.Info("stopping")
	close(d.stopping)
	<-d.cron.Stop().Done()
	requested.Wait()
	_ = server.Close()
	if err := <-served; !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("serve HTTP: %w", err)
	}
	return nil
}

// load returns the configuration if this daemon can run with it.
func (d *daemon) load() (*setup, error) {
	jobs, err := d.Load()
	if err != nil {
		return nil, err
	}
	if _, err := jobs.Config.Select(nil); err != nil {
		return nil, err // A file that an editor has emptied must not silence every job.
	}
	if err := cmp.Or(jobs.Config.Unset(config.InDaemon, ""), CheckExposure(jobs.Config)); err != nil {
		return nil, err
	}
	next, err := newSetup(jobs)
	if err != nil {
		return nil, err
	}
	if old := d.setup.Load(); old != nil && (old.Config.State != next.Config.State || old.listen() != next.listen()) {
		return nil, errors.New(`"state" and "listen" change only with a restart`)
	}
	for _, unset := range jobs.Config.AllUnset() {
		d.Log.Error("what uses this variable will fail", zap.Error(unset))
	}
	return next, nil
}

func (d *daemon) reload(ctx context.Context) {
	setup, err := d.load()
	if err != nil {
		d.metrics.configValid.Set(0)
		d.reloadFault.Store(new(err.Error()))
		d.Log.Error("reload failed; keeping the old configuration", zap.Error(err))
		return
	}
	d.reloadFault.Store(nil)
	d.schedule(ctx, setup)
	d.renewActionToken()
	d.Log.Info("configuration reloaded", zap.Int("jobs", len(setup.Config.Jobs)))
}
