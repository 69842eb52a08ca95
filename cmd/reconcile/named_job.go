package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.uber.org/zap"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/history"
	"github.com/reconcile/reconcile/reconcile/job"
	"github.com/reconcile/reconcile/reconcile/recorder"
	"github.com/reconcile/reconcile/reconcile/report"
)

// runNamedJob runs the job that --job names, with the command's other flags on top. The run is not recorded and alerts
// nobody, since with other flags it does not stand for the job.
func (a *app) runNamedJob(cmd *cobra.Command, f *pairFlags, writes bool) error {
	runner, configured, err := a.loadJob(f.jobName)
	if err == nil {
		err = runner.CheckJob(configured)
	}
	if err != nil {
		return err
	}
	if configured.Compare != nil {
		return fmt.Errorf(`%s is a "compare" job, which has no source and target: use "reconcile run"`, f.jobName)
	}
	if f.members != nil && configured.ForEach == nil {
		return fmt.Errorf("--member: %s has no for_each", configured.Name)
	}
	format, _ := f.output.chosenFormat()
	if format != report.SQL {
		withholdScriptedWrites(configured)
	}
	j, err := a.withFlags(cmd, runner, *configured, writes)
	if err != nil {
		return err
	}
	j.Out, j.Format, j.Overrides = "", "", nil
	for glob := range configured.Overrides {
		// A flag beats an override too, so each override gets the flags.
		table := *configured
		table.Pair = configured.Overrides[glob]
		if j.Overrides == nil {
			j.Overrides = map[string]config.Pair{}
		}
		if j.Overrides[glob], err = a.overrideWithFlags(cmd, runner, table, writes); err != nil {
			return err
		}
	}
	if err := runner.ValidateJob(j); err != nil {
		return asFlagError(err)
	}
	run, finish, err := a.openAside(cmd, runner, writes || format == report.SQL)
	if err != nil {
		return err
	}
	defer finish()
	if err := f.useState(runner); err != nil {
		return err
	}
	narrowed := func(ctx context.Context, j *config.Job, options job.Options) *reconcile.Result {
		options.Tables, options.Members = f.job.Tables, f.members
		return run(ctx, j, options)
	}
	return a.report(cmd.Context(), runner, []*config.Job{j}, f.output, f.aside(narrowed))
}

// withholdScriptedWrites drops the updates and deletes of a job that only writes them to a script, for review. To make
// them then takes the flags.
func withholdScriptedWrites(j *config.Job) {
	if format, _ := report.ChooseFormat(j.Format, string(j.Out)); format != report.SQL {
		return
	}
	for _, settings := range append(slices.Collect(maps.Values(j.Overrides)), j.Pair) {
		if w := settings.Write; w != nil {
			w.Update, w.Delete = false, false
		}
	}
}

// loadJob returns one job of the configuration, and its runner.
func (a *app) loadJob(name string) (*job.Runner, *config.Job, error) {
	runner, err := a.loadConfig()
	if err != nil {
		return nil, nil, err
	}
	jobs, err := runner.Config.Select([]string{name})
	if err != nil {
		return nil, nil, err
	}
	if len(jobs) > 1 {
		return nil, nil, fmt.Errorf("%q matches %d jobs: name one", name, len(jobs))
	}
	return runner, jobs[0], nil
}

// openAside returns a function that runs a job beside its recorded runs. Call finish afterwards. writes is
// set for a script and a dry run too, which must fail where the writes that they stand for would.
func (a *app) openAside(cmd *cobra.Command, runner *job.Runner, writes bool) (run runFunc, finish func(), err error) {
	if !history.Exists(string(runner.Config.State)) {
		return runner.Run, func() {}, nil
	}
	records, err := recorder.Open(cmd.Context(), runner, a.logger(zap.WarnLevel), nil)
	switch {
	case err == nil && writes:
		return guardAcceptances(cmd, records), records.Close, nil
	case err == nil:
		return records.RunAside, records.Close, nil
	case writes:
		return nil, nil, fmt.Errorf("%w; use the daemon's account", err)
	}
	a.printError("going on without the " + err.Error())
	return runner.Run, func() {}, nil
}

// guardAcceptances returns [recorder.Recorder.RunAside] for a run that writes. A table fails if a flag makes its
// rows look otherwise than when they were accepted, since the run would take them for drift, and overwrite them.
func guardAcceptances(cmd *cobra.Command, records *recorder.Recorder) runFunc {
	return func(ctx context.Context, j *config.Job, options job.Options) *reconcile.Result {
		accepted, err := records.Store.Acceptances(ctx, j.Name)
		if err != nil {
			return job.Failed(j.Name, fmt.Errorf("state folder: %w", err))
		}
		options.Refused = map[string]error{}
		reshaping := reshapingFlag(cmd)
		for _, a := range accepted {
			flag := reshaping
			// No write touches a key that a side has outside a shared filter. But that can select some rows of a key.
			if flag == "" && cmd.Flags().Changed("where") && (a.Repeated || a.Rows > 1) {
				flag = "where"
			}
			if flag != "" {
				options.Refused[a.Table] = fmt.Errorf("with --%s, the accepted differences of %s would not be "+
					"recognised, and could be overwritten: drop the flag, leave that table out, or withdraw them",
					flag, a.Table)
			}
		}
		return records.RunAside(ctx, j, options)
	}
}

// reshapingFlag returns one of the given flags that may change how a row looks, or "".
func reshapingFlag(cmd *cobra.Command) (reshaping string) {
	// The harmless flags are listed, so that one that is added later is refused until it is known to be so.
	harmless := strings.Fields("job config verbose dry-run member tables where since " +
		"structure tolerance settle max-lag fail-on min-rows " +
		writingFlagNames + " " + outputFlagNames + " " + speedFlagNames)
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if !slices.Contains(harmless, flag.Name) {
			reshaping = flag.Name
		}
	})
	return reshaping
}

// addressesOrJob checks the arguments of diff and sync.
func addressesOrJob(cmd *cobra.Command, args []string) error {
	switch named := cmd.Flags().Changed("job"); {
	case named && len(args) > 0:
		return errors.New("--job takes its addresses from the config, so give none")
	case !named && len(args) != 2:
		return errors.New("want two addresses, or --job: " + cmd.UseLine())
	}
	return nil
}
