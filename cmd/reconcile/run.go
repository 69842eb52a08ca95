package main

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/job"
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
	cmd.Flags().BoolVar(&full, "full", false, "compare every row of the incremental jobs")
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
	run, finish, err := a.openRecorder(ctx, runner)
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

func (a *app) completeJobs(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	cfg, err := config.Load(a.configPath)
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	return slices.Sorted(maps.Keys(cfg.Jobs)), cobra.ShellCompDirectiveNoFileComp
}
