package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/job/starter"
	"github.com/reconcile/reconcile/reconcile/wording"
)

func (a *app) initCommand() *cobra.Command {
	var j config.Job
	cmd := &cobra.Command{
		Use:   "init SOURCE TARGET",
		Short: "Write a config with one job that audits two addresses",
		Long: `Connect to both addresses, explain the plan, and write a config with a job that audits them daily.
It holds no password, and never replaces a file.

` + addressHelp,
		Example: "  reconcile init postgres://app@db1/shop mysql://app@db2/shop",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 2 {
				return errors.New("want two addresses: " + cmd.UseLine())
			}
			j.Source.From, j.Target.From = config.Secret(args[0]), config.Secret(args[1])
			return a.writeStarter(cmd.Context(), &j)
		},
	}
	cmd.Flags().StringSliceVarP(&j.Key, "key", "k", nil,
		"the `columns` that identify a row (default: the primary or a unique key)")
	cmd.Flags().StringSliceVar(&j.Tables, "tables", nil,
		"for whole databases: `globs` to include, and !globs to leave out")
	return cmd
}

func (a *app) writeStarter(ctx context.Context, j *config.Job) error {
	exists := fmt.Errorf("%s exists, and is left alone: give another path with --config", a.configPath)
	if _, err := os.Lstat(a.configPath); err == nil {
		return exists
	}
	runner := a.newRunner(&config.Config{})
	if err := runner.ValidateJob(j); err != nil {
		return asFlagError(err)
	}
	first, err := starter.New(j, filepath.Dir(a.configPath))
	if err != nil {
		return err
	}
	pairs, leftOut := runner.Explain(ctx, j)
	if !slices.ContainsFunc(pairs, func(pair reconcile.Explanation) bool { return pair.Err == nil }) {
		return fmt.Errorf("no config was written: %w", pairs[0].Err)
	}
	if err := styleFor(a.stdout).WritePlan(a.stdout, first.Job, wording.Omissions(leftOut), pairs); err != nil {
		return err
	}

	file, err := os.OpenFile(a.configPath, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return exists
	} else if err != nil {
		return err
	}
	_, err = file.WriteString(first.Text)
	if err := errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(a.configPath))
	}
	fmt.Fprintln(a.stdout, "Wrote", a.configPath)
	if len(first.Variables) > 0 {
		fmt.Fprintln(a.stdout, "It holds no password, so set", strings.Join(first.Variables, " and "))
	}
	option := ""
	if a.configPath != defaultConfig {
		option = " --config " + wording.ShellWord(a.configPath)
	}
	_, err = fmt.Fprintf(a.stdout,
		"Audit now with \"reconcile run%s\", or daily with \"reconcile daemon%[1]s\"\n", option)
	return err
}
