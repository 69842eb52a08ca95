package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/history"
	"github.com/reconcile/reconcile/reconcile/job"
	"github.com/reconcile/reconcile/reconcile/report"
	"github.com/reconcile/reconcile/reconcile/wording"
)

type historyFlags struct {
	run           int64
	limit         count
	format, state string
}

func (a *app) historyCommand() *cobra.Command {
	flags := historyFlags{limit: 20}
	cmd := &cobra.Command{
		Use:   "history [JOB]",
		Short: "Show past runs",
		Long: "List past runs, newest first. " +
			"With --run, show one run with sample keys and the reasons for rejections.",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeJobs,
		RunE: func(cmd *cobra.Command, names []string) error {
			if flags.format != "text" && flags.format != "json" {
				return fmt.Errorf("--format: want text or json, not %q", flags.format)
			}
			cfg := &config.Config{State: config.Path(flags.state)}
			if flags.state == "" {
				runner, err := a.loadConfig()
				if err != nil {
					return fmt.Errorf("%w\n--state names the state folder without a config", err)
				}
				cfg = runner.Config
			}
			if cmd.Flags().Changed("run") {
				return a.showRun(cmd.Context(), cfg, flags)
			}
			return a.listRuns(cmd.Context(), cfg, names, flags)
		},
	}
	cmd.Flags().Int64Var(&flags.run, "run", 0, "show the run with this `ID`")
	cmd.Flags().Var(&flags.limit, "limit", "list the latest `N` runs, or all with 0")
	cmd.Flags().StringVar(&flags.format, "format", "text", "the `format`: text or json")
	cmd.Flags().StringVar(&flags.state, "state", "", "the state `folder` (default: the config's)")
	completeWith(cmd, "format", "text", "json")
	return cmd
}

// openHistory opens the state folder, and hides in it what the jobs mask now.
func openHistory(ctx context.Context, cfg *config.Config) (*history.Store, error) {
	store, err := history.Open(ctx, string(cfg.State))
	if err == nil {
		store.SetMasks((&job.Runner{Config: cfg}).Masks)
	}
	return store, err
}

func (a *app) listRuns(ctx context.Context, cfg *config.Config, names []string, flags historyFlags) error {
	runs := []history.Run{}
	if history.Exists(string(cfg.State)) {
		store, err := openHistory(ctx, cfg)
		if err != nil {
			return err
		}
		defer store.Close()
		runs, err = store.Runs(ctx, strings.Join(names, ""), int(flags.limit))
		if err != nil {
			return err
		}
	}
	// A job that has left the config still has its history.
	if len(runs) == 0 && len(names) > 0 && cfg.File != "" {
		if _, err := cfg.Select(names); err != nil {
			return err
		}
	}
	switch {
	case flags.format == "json":
		return a.printJSON(runs)
	case len(runs) == 0:
		_, err := fmt.Fprintln(a.stdout, "no runs yet in", cfg.State)
		return err
	}
	var rows [][]string
	for _, r := range runs {
		row := []string{strconv.FormatInt(r.ID, 10), r.Job, r.Started.Format(time.DateTime), r.Took(), r.Label()}
		counts := []int64{r.Counts.Changed, r.Counts.Missing, r.Counts.Extra, r.Writes.Written(), r.Writes.Rejected}
		for i, n := range counts {
			if n == 0 && !r.Completed() || i == 0 && !wording.ShowsChanged(r.Scope, n) {
				row = append(row, "") // 0 would read as agreement.
			} else {
				row = append(row, humanize.Comma(n))
			}
		}
		rows = append(rows, append(row, r.Origin(), cmp.Or(r.Error, r.Note)))
	}
	header := []string{
		"run", "job", "started", "took", "status", "changed", "missing", "extra", "written", "rejected", "by", "",
	}
	return styleFor(a.stdout).WriteList(a.stdout, header, rows)
}

func (a *app) showRun(ctx context.Context, cfg *config.Config, flags historyFlags) error {
	if !history.Exists(string(cfg.State)) {
		return fmt.Errorf("run %d: %w", flags.run, history.ErrNoRun)
	}
	store, err := openHistory(ctx, cfg)
	if err != nil {
		return err
	}
	defer store.Close()
	run, err := store.Run(ctx, flags.run)
	if err != nil {
		return err
	}
	if flags.format == "json" {
		return a.printJSON(run)
	}
	_, err = fmt.Fprintf(a.stdout, "Run %d of %s: %s (%s), started %s, took %s\n",
		run.ID, report.Harmless(run.Job), run.Label(), run.Origin(),
		run.Started.Format(time.DateTime+" MST"), run.Took())
	for _, line := range wording.Omissions(run.LeftOut) {
		fmt.Fprintln(a.stdout, report.Harmless(line))
	}
	for _, pair := range run.Pairs {
		err = errors.Join(err, a.showPair(ctx, pair))
	}
	return err
}

func (a *app) showPair(ctx context.Context, pair history.Pair) error {
	style := styleFor(a.stdout)
	fmt.Fprintln(a.stdout)
	result := &reconcile.Result{Pairs: []*reconcile.PairResult{{Summary: pair.Summary}}}
	err := style.Write(ctx, a.stdout, report.Section{Result: result})
	var rows [][]string
	for _, sample := range pair.Samples {
		rows = append(rows, []string{sample.Label(), sample.Key.Text(pair.Key), strings.Join(sample.Columns, ", ")})
	}
	for _, rejection := range pair.Rejections {
		rows = append(rows, []string{"rejected", rejection.Key.Text(pair.Key), rejection.Reason})
	}
	if err != nil || len(rows) == 0 {
		return err
	}
	fmt.Fprintln(a.stdout)
	return style.WriteList(a.stdout, []string{"sample", "key", "columns or reason"}, rows)
}

func (a *app) printJSON(v any) error {
	encoder := json.NewEncoder(a.stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}
