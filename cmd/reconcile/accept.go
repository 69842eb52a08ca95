package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/reconcile/reconcile/reconcile/accept"
	"github.com/reconcile/reconcile/reconcile/history"
	"github.com/reconcile/reconcile/reconcile/recorder"
	"github.com/reconcile/reconcile/reconcile/report"
)

type acceptFlags struct {
	accept.Request
	list, withdraw bool
	format         string
}

func (a *app) acceptCommand() *cobra.Command {
	var f acceptFlags
	cmd := &cobra.Command{
		Use:   "accept JOB --reason TEXT",
		Short: "Accept the differences that a run found, so that they are not drift",
		Long: `Accept the differences that a run found. They are then counted as accepted: they are not
drift, and are not written. One that changes again is drift.

The rows are read again first, and one that is new or has changed since the run is not accepted.`,
		Example: `  reconcile accept shop --reason "test accounts" --tables users --key id=7 --key id=9
  reconcile accept shop --reason "backfill due" --until 7d --dry-run
  reconcile accept shop --list
  reconcile accept shop --withdraw --tables users`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeJobs,
		RunE:              func(cmd *cobra.Command, args []string) error { return a.accept(cmd.Context(), args[0], f) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.Reason, "reason", "", "the `text` that says why")
	flags.StringVar(&f.Until, "until", "", "end the acceptance after a `span` such as 7d, or at a date")
	flags.Int64Var(&f.Run, "run", 0, "the `ID` of the run that found them (default: the job's latest)")
	flags.StringSliceVar(&f.Tables, "tables", nil, "only in these tables: `globs` to include, and !globs to leave out")
	flags.StringArrayVar(&f.Keys, "key", nil, "only this `key`: 7, id=7, tenant=eu,id=7, or an ID that accept prints")
	flags.BoolVar(&f.list, "list", false, "list what is accepted")
	flags.BoolVar(&f.withdraw, "withdraw", false, "make what is accepted drift again")
	flags.StringVar(&f.format, "format", "text", "the `format`: text or json")
	completeWith(cmd, "format", "text", "json")
	for _, flag := range []string{"reason", "until", "run"} {
		cmd.MarkFlagsMutuallyExclusive(flag, "list", "withdraw")
	}
	return cmd
}

func (a *app) accept(ctx context.Context, name string, f acceptFlags) error {
	switch {
	case f.format != "text" && f.format != "json":
		return fmt.Errorf("--format: want text or json, not %q", f.format)
	case !f.list && !f.withdraw && strings.TrimSpace(f.Reason) == "":
		return errors.New("give a --reason, or use --list or --withdraw")
	}
	runner, j, err := a.loadJob(name)
	if err != nil {
		return err
	}
	if !history.Exists(string(runner.Config.State)) {
		return fmt.Errorf("no job has run yet in %s", runner.Config.State)
	}
	records, err := recorder.Open(ctx, runner, a.logger(zap.WarnLevel), nil)
	if err != nil {
		return err
	}
	defer records.Close()
	if f.list || f.withdraw {
		return a.listOrWithdraw(ctx, records, j.Name, f)
	}

	if account, err := user.Current(); err == nil {
		f.By = cmp.Or(os.Getenv("SUDO_USER"), account.Username)
	}
	f.DryRun = a.dryRun
	limitMemory(j.Memory)
	outcome, err := accept.Differences(ctx, records, j, f.Request)
	if err != nil {
		return err
	}
	if f.format == "json" {
		return a.printJSON(outcome)
	}
	lines := append([]string{
		fmt.Sprintf("%s %s of run %d", a.verb("Accepted", "Would accept"), countKeys(outcome.Accepted), outcome.Run),
	}, outcome.Notes...)
	return a.printAcceptances(outcome.Accepted, lines...)
}

func (a *app) listOrWithdraw(ctx context.Context, records *recorder.Recorder, name string, f acceptFlags) error {
	acceptances, err := accept.List(ctx, records.Store, name, f.Selection)
	if err == nil && f.withdraw && !a.dryRun {
		err = records.Store.Withdraw(ctx, name, acceptances)
	}
	switch {
	case err != nil:
		return err
	case f.withdraw && len(acceptances) == 0:
		return errors.New("there is nothing to withdraw; --list shows what is accepted")
	case f.format == "json":
		return a.printJSON(acceptances)
	case f.withdraw:
		return a.printAcceptances(acceptances, a.verb("Withdrew ", "Would withdraw ")+countKeys(acceptances))
	}
	return a.printAcceptances(acceptances, countKeys(acceptances)+" accepted")
}

func (a *app) verb(done, planned string) string {
	if a.dryRun {
		return planned
	}
	return done
}

func countKeys(acceptances []history.Acceptance) string {
	return english.Plural(len(acceptances), "key", "")
}

// printAcceptances prints a list, and some lines below it.
func (a *app) printAcceptances(acceptances []history.Acceptance, lines ...string) error {
	var rows [][]string
	for _, accepted := range acceptances {
		until, status := "", accepted.Status
		if !accepted.Until.IsZero() {
			until = accepted.Until.Local().Format(time.DateTime)
		}
		if accepted.Rows > 1 {
			status += " ×" + strconv.FormatInt(accepted.Rows, 10)
		}
		rows = append(rows, []string{
			accepted.ID[:accept.ShortID], accepted.Table, status, accepted.Key.Text(accepted.KeyColumns),
			strings.Join(accepted.Columns, ", "), accepted.By, until, accepted.Reason,
		})
	}
	if rows != nil {
		header := []string{"id", "table", "status", "key", "columns", "by", "until", "reason"}
		if err := styleFor(a.stdout).WriteList(a.stdout, header, rows); err != nil {
			return err
		}
	}
	_, err := fmt.Fprintln(a.stdout, report.Harmless(strings.Join(lines, "\n")))
	return err
}
