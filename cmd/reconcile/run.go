package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/history"
	"github.com/reconcile/reconcile/reconcile/job"
	"github.com/reconcile/reconcile/reconcile/recorder"
	"github.com/reconcile/reconcile/reconcile/report"
)

func (a *app) runCommand() *cobra.Command {
	var output outputFlags
	var full bool
	cmd := &cobra.Command{
		Use:   "run [JOB...]",
		Short: "Run the config's jobs once",
		Long: `Run the jobs that the names or globs match, or all of them in the order of the file,
with their alerts. With --dry-run it is an audit: no write, table, out file or alert.`,
		ValidArgsFunction: a.completeJobs,
		RunE: func(cmd *cobra.Command, names []string) error {
			return a.run(cmd.Context(), names, output, full)
		},
	}
	output.bind(cmd)
	cmd.Flags().BoolVar(&full, "full", false, "compare every row, whatever an earlier run has left")
	return cmd
}

func (a *app) run(ctx context.Context, names []string, output outputFlags, full bool) error {
	runner, err := a.loadConfig()
	if err != nil {
		return err
	}
	jobs, err := runner.Config.Select(names)
	if err != nil {
		return err
	}
	format, _ := output.chosenFormat()
	if format == report.SQL {
		if len(jobs) > 1 || jobs[0].Compare != nil {
			return errors.New("a script is for one target: name one job that has a source and a target")
		}
		a.dryRun = true
	}
	run, finish, err := a.openRecorder(ctx, runner, format == report.SQL)
	if err != nil {
		return err
	}
	defer finish()
	return a.report(ctx, runner, jobs, output,
		func(ctx context.Context, j *config.Job, options job.Options) *reconcile.Result {
			options.Full = full
			return run(ctx, j, options)
		})
}

// openRecorder returns a function that runs a job, records it in the history and sends its alerts. Call finish after
// the last job. script is set if the run prints the SQL of its writes.
func (a *app) openRecorder(ctx context.Context, runner *job.Runner, script bool) (run runFunc, finish func(), _ error) {
	log := a.logger(zap.WarnLevel)
	if !a.dryRun {
		records, err := recorder.OpenToRun(ctx, runner, log)
		if err != nil {
			return nil, nil, err
		}
		return records.Run, records.Close, nil
	}

	// A dry run works even where the state folder does not, unless its script could overwrite accepted differences.
	records, err := recorder.Open(ctx, runner, log, nil)
	switch {
	case err == nil:
		if err = records.Store.Check(); err == nil {
			return records.Run, records.Close, nil
		}
		run, finish, err = records.RunAside, records.Close, fmt.Errorf("state folder: %w", err)
	case script && history.Exists(string(runner.Config.State)):
		return nil, nil, err
	default:
		run, finish = runner.Run, func() {}
	}
	a.printError("this run is not recorded: " + err.Error())
	return run, finish, nil
}

func (a *app) completeJobs(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	cfg, err := config.Load(a.configPath)
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	return slices.Sorted(maps.Keys(cfg.Jobs)), cobra.ShellCompDirectiveNoFileComp
}
