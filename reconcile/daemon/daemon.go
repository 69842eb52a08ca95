package daemon

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile/daemon/access"
	"github.com/reconcile/reconcile/reconcile/daemon/internal/api"
	"github.com/reconcile/reconcile/reconcile/daemon/internal/dashboard"
	"github.com/reconcile/reconcile/reconcile/daemon/internal/health"
	"github.com/reconcile/reconcile/reconcile/daemon/internal/metrics"
	"github.com/reconcile/reconcile/reconcile/daemon/internal/scheduler"
	"github.com/reconcile/reconcile/reconcile/job"
	"github.com/reconcile/reconcile/reconcile/recorder"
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

const (
	// stopGrace is how long alerts that are still on their way may hold up the end of the process.
	stopGrace = 3 * time.Second
	// stateCheckEvery is the longest time for which the state folder goes unchecked.
	stateCheckEvery = time.Minute
)

type daemon struct {
	Options
	// current is the recorder of the configuration in force.
	current  atomic.Pointer[recorder.Recorder]
	counters *metrics.Counters
	state    *health.Monitor
	guard    access.Guard
	jobs     *scheduler.Scheduler
	// reloadFault points to why the latest reload was refused, or to nil.
	reloadFault atomic.Pointer[error]
}

// Run runs the daemon until ctx is cancelled. The runs under way then commit the
// batch in hand, and Run returns nil. No failure of a job ends it.
func Run(ctx context.Context, options Options) error { return runOn(ctx, options, access.Listen) }

// runOn is [Run] with a way to open the listener.
func runOn(ctx context.Context, options Options, listen func(*config.Config) (net.Listener, error)) error {
	d := &daemon{Options: options, counters: metrics.New()}
	runner, err := d.load()
	if err != nil {
		return err
	}
	first, err := recorder.Open(context.WithoutCancel(ctx), runner, d.Log, d.counters.DeliveryFailed)
	if err != nil {
		return err
	}
	d.putInForce(ctx, first)
	if d.state, err = health.Open(d.current.Load, d.Log); err != nil {
		first.CloseWithin(0)
		return err
	}
	defer d.state.Release()
	defer d.Log.Info("stopped")
	defer first.CloseWithin(stopGrace)

	listener, err := listen(first.Config)
	if err != nil {
		return err
	}
	d.Log.Info("daemon started", zap.String("dashboard", "http://"+listener.Addr().String()),
		zap.String("state", string(first.Config.State)), zap.Bool("dry_run", d.DryRun))
	return d.serve(ctx, listener)
}

// serve runs the jobs and answers requests, until ctx ends or the listener fails.
func (d *daemon) serve(ctx context.Context, listener net.Listener) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	d.state.Watch(ctx)
	d.jobs = scheduler.Start(ctx, scheduler.Options{
		Current: d.current.Load, State: d.state, Observer: d.counters,
		Log: d.Log, DryRun: d.DryRun, LimitMemory: d.LimitMemory,
	})
	server := d.newServer()
	served := make(chan error, 1)
	go func() {
		err := server.Serve(listener)
		stop(err)
		served <- err
	}()

	for tick := time.Tick(stateCheckEvery); ctx.Err() == nil; {
		select {
		case <-tick:
			d.state.Watch(ctx)
		case <-d.Reload:
			d.state.Renew(ctx)
			d.reload(ctx)
		case <-ctx.Done():
		}
	}

	d.Log.Info("stopping")
	d.jobs.Wait()
	_ = server.Close()
	if err := <-served; !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("serve HTTP: %w", err)
	}
	return nil
}

func (d *daemon) newServer() *http.Server {
	const maxBody = 1 << 20
	mux, answers := http.NewServeMux(), api.New(d.jobs, d.state, &d.guard)
	answers.Register(mux)
	pages := dashboard.Dashboard{Server: answers, ReloadFault: func() error { return *d.reloadFault.Load() }}
	pages.Register(mux)
	mux.Handle("GET /metrics", d.counters.Handler(d.jobs, d.Log))
	return &http.Server{
		Handler:      d.guard.Wrap(http.MaxBytesHandler(mux, maxBody)),
		ReadTimeout:  10 * time.Second,
		WriteTimeout: api.MaxReadingTime + time.Minute,
		IdleTimeout:  2 * time.Minute,
		ErrorLog:     zap.NewStdLog(d.Log),
	}
}
