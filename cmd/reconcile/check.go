package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/wording"
)

func (a *app) checkCommand() *cobra.Command {
	var offline, sendTest bool
	cmd := &cobra.Command{
		Use:   "check [JOB...]",
		Short: "Validate the config and explain each job's plan",
		Long: `Validate the config, connect, test the privileges, and explain each pair's plan and
each job's next run. It compares no rows and writes nothing.`,
		ValidArgsFunction: a.completeJobs,
		RunE: func(cmd *cobra.Command, names []string) error {
			return a.check(cmd.Context(), names, offline, sendTest)
		},
	}
	cmd.Flags().BoolVar(&offline, "offline", false, "only validate: connect to nothing")
	cmd.Flags().BoolVar(&sendTest, "send-test-alert", false, "send a test alert to each destination")
	return cmd
}

func (a *app) check(ctx context.Context, names []string, offline, sendTest bool) error {
	runner, err := a.loadConfig()
	if err != nil {
		return err
	}
	jobs := runner.Config.JobList()
	if len(names) > 0 {
		jobs, err = runner.Config.Select(names)
		if err != nil {
			return err
		}
	}
	failures := []error{a.checkDaemon(ctx, runner, sendTest)}
	if len(names) == 0 {
		failures = append(failures, runner.Config.AllUnset()...)
	}
	for _, j := range jobs {
		if err := runner.CheckJob(j); err != nil {
			if len(names) > 0 {
				failures = append(failures, fmt.Errorf("%s cannot run: %w", j.Name, err))
			}
			continue
		}
		var pairs []reconcile.Explanation
		var leftOut []reconcile.Omission
		if !offline {
			pairs, leftOut = runner.Explain(ctx, j)
		}
		facts := append([]string{describeNextRun(j), describeEffects(j)}, wording.Omissions(leftOut)...)
		if err := styleFor(a.stdout).WritePlan(a.stdout, j.Name, facts, pairs); err != nil {
			return err
		}
		for _, pair := range pairs {
			if pair.Err != nil {
				failures = append(failures, fmt.Errorf("%s cannot run: %w", j.Name, pair.Err))
				break
			}
		}
	}
	if err := errors.Join(failures...); err != nil {
		return err
	}
	_, err = fmt.Fprintf(a.stdout, "%s is valid, with %s\n", a.configPath,
		english.Plural(len(runner.Config.Jobs), "job", ""))
	return err
}

func describeNextRun(j *config.Job) string {
	schedule, err := config.ParseSchedule(j.Schedule, j.Timezone)
	if err != nil { // In a valid config only an absent schedule fails.
		return `no schedule: it runs only by "reconcile run"`
	}
	return fmt.Sprintf("next run %s (%s)", schedule.Next(time.Now()).Format("Mon 2006-01-02 15:04 MST"), j.Schedule)
}

// describeEffects says what a run of the job does besides reading: what it writes, and whom it alerts.
func describeEffects(j *config.Job) string {
	var effects []string
	w := j.Write
	if w != nil {
		effects = append(effects, "appends missing rows")
		if w.Update {
			effects = append(effects, "updates changed rows")
		}
		if w.Delete {
			effects = append(effects, "deletes extra rows")
		}
	}
	for _, table := range slices.Sorted(maps.Keys(j.Overrides)) {
		if j.Overrides[table].Write != nil {
			effects = append(effects, "writes to "+table+" as its override says")
		}
	}
	if j.Compare != nil && j.Compare.Out.From != "" {
		effects = append(effects, "writes its result")
	}
	if effects == nil {
		effects = append(effects, "only audits")
	}
	if j.Alert != nil {
		effects = append(effects, "alerts "+cmp.Or(strings.Join(j.Alert.To, " and "), "every destination"))
	}
	return strings.Join(effects, ", ")
}
