package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/reconcile/reconcile/reconcile/alert"
	"github.com/reconcile/reconcile/reconcile/daemon"
	"github.com/reconcile/reconcile/reconcile/daemon/access"
	"github.com/reconcile/reconcile/reconcile/job"
	"github.com/reconcile/reconcile/reconcile/recorder"
)

func (a *app) daemonCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "daemon",
		Short: "Run the config's jobs on their schedules",
		Long: `Run the config's jobs on their schedules, send their alerts, and serve the metrics and
the dashboard. With --dry-run it alerts but never writes.

SIGHUP reads the config again. SIGTERM lets the write batch in hand commit, then exits 0.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			reload := make(chan os.Signal, 1)
			signal.Notify(reload, syscall.SIGHUP)
			signal.Ignore(syscall.SIGPIPE) // Losing the reader of the log must not end the daemon.
			log := a.logger(zap.InfoLevel)
			defer zap.RedirectStdLog(log)()
			return daemon.Run(cmd.Context(), daemon.Options{
				Load: a.loadConfig, Reload: reload, DryRun: a.dryRun, Log: log, LimitMemory: limitMemory,
			})
		},
	}
}

// checkDaemon reports problems that would stop the daemon from starting. If send is set, it also sends a test alert
// to each destination.
func (a *app) checkDaemon(ctx context.Context, runner *job.Runner, send bool) error {
	destinations, err := recorder.Destinations(runner.Config)
	err = errors.Join(err, access.CheckExposure(runner.Config))
	if err != nil || !send {
		return err
	}
	if len(destinations) == 0 {
		return fmt.Errorf(`%s has no "alerts" to try`, a.configPath)
	}
	outcomes := alert.SendTest(ctx, destinations)
	for i, destination := range destinations {
		if outcomes[i] != nil {
			outcomes[i] = fmt.Errorf("the test alert did not reach %s: %w", destination, outcomes[i])
		} else {
			fmt.Fprintln(a.stdout, "sent a test alert to", destination)
		}
	}
	return errors.Join(outcomes...)
}
