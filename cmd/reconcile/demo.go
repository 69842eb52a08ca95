package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/ncruces/go-sqlite3"
	"github.com/spf13/cobra"
)

//go:embed demo.sql
var demoTables string

const demoPair = " sqlite:shop.db#orders sqlite:warehouse.db"

// demoSteps are real commands, each with the outcome that it must have.
var demoSteps = []struct {
	comment, command string
	outcome          error
}{
	{"A shop's orders, and a warehouse's copy that has drifted.", "diff" + demoPair, errDrift},
	{"Append what is missing. No existing row is touched.", "sync" + demoPair + " --limit 0", errDrift},
	{
		"Changing rows takes a flag, and leaves an undo script.",
		"sync" + demoPair + " --limit 0 --update --state state",
		nil,
	},
	{"Now the tables agree.", "diff" + demoPair, nil},
}

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Audit and repair two drifted SQLite tables in a temporary folder",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return a.demo(cmd.Context()) },
	}
}

func (a *app) demo(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "reconcile-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := os.Chdir(dir); err != nil {
		return err
	}
	defer os.Chdir(os.TempDir()) //nolint:errcheck // Only Windows needs it, to remove dir.
	if err := createDemoTables(); err != nil {
		return fmt.Errorf("demo tables: %w", err)
	}

	for _, step := range demoSteps {
		fmt.Fprintf(a.stdout, "# %s\n$ reconcile %s\n", step.comment, step.command)
		root := (&app{stdout: a.stdout, stderr: a.stderr}).rootCommand()
		root.SetArgs(strings.Fields(step.command))
		err := root.ExecuteContext(ctx)
		if !errors.Is(err, step.outcome) {
			return fmt.Errorf("the demo went wrong: the outcome was %q", fmt.Sprint(err))
		}
		fmt.Fprintln(a.stdout)
	}
	_, err = fmt.Fprintln(a.stdout,
		`The temporary folder is removed. For your own tables, see "reconcile diff --help".`)
	return err
}

func createDemoTables() error {
	db, err := sqlite3.Open(":memory:")
	if err != nil {
		return err
	}
	return errors.Join(db.Exec(demoTables), db.Close())
}
