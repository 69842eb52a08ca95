package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/reconcile/reconcile/reconcile/naming"
)

func (a *app) rootCommand() *cobra.Command {
	var output outputFlags
	root := &cobra.Command{
		Use: "reconcile",
		Long: `reconcile proves that two tables agree, shows where they do not, and appends what is missing.

It exits 0 if nothing differs or all was repaired, 1 if drift remains, and 2 if it could not tell.`,
		Example: `  reconcile demo
  reconcile diff postgres://app@db1/shop#orders mysql://app@db2/shop
  reconcile --dry-run        # audit every job in reconcile.yaml`,
		Version:          buildVersion(),
		SilenceUsage:     true,
		SilenceErrors:    true,
		Args:             cobra.ArbitraryArgs,
		PersistentPreRun: func(cmd *cobra.Command, _ []string) { a.configGiven = cmd.Flags().Changed("config") },
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case len(args) > 0:
				return unknownCommand(cmd, args[0])
			case a.dryRun:
				return a.run(cmd.Context(), nil, output, false)
			}
			cmd.SetOut(a.stderr)
			_ = cmd.Help() // Status 0 would tell a script that all is equal.
			return errReported
		},
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetVersionTemplate("reconcile {{.Version}}\n")
	root.SetFlagErrorFunc(explainFlagError)
	root.PersistentFlags().StringVarP(&a.configPath, "config", "c", defaultConfig, "the configuration `file`")
	root.PersistentFlags().BoolVar(&a.dryRun, "dry-run", false, "plan the writes, but make none")
	root.PersistentFlags().BoolVar(&a.verbose, "verbose", false,
		"log each SQL statement and its time to standard error")
	output.bind(root)
	groupFlagsInHelp(root)

	root.AddCommand(a.diffCommand())
	root.AddCommand(a.syncCommand())
	root.AddCommand(a.compareCommand())
	root.AddCommand(a.initCommand())
	root.AddCommand(a.runCommand())
	root.AddCommand(a.daemonCommand())
	root.AddCommand(a.dashboardCommand())
	root.AddCommand(a.checkCommand())
	root.AddCommand(a.historyCommand())
	root.AddCommand(a.acceptCommand())
	root.AddCommand(a.demoCommand())
	root.AddCommand(a.versionCommand())
	return root
}

func unknownCommand(root *cobra.Command, name string) error {
	var known []string
	for _, cmd := range root.Commands() {
		known = append(known, cmd.Name())
	}
	hint := naming.DidYouMean(name, known)
	if hint != "" {
		return fmt.Errorf("unknown command %q%s", name, hint)
	}
	return errors.New(`unknown command; "reconcile help" lists them`)
}

func explainFlagError(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		var known []string
		cmd.Flags().VisitAll(func(flag *pflag.Flag) { known = append(known, "--"+flag.Name) })
		hint := naming.DidYouMean("--"+unknown.GetSpecifiedName(), known)
		if hint != "" && unknown.GetSpecifiedShortnames() == "" {
			return fmt.Errorf("%w%s", err, hint)
		}
	}
	return fmt.Errorf("%w; see \"%s --help\"", err, cmd.CommandPath())
}

// completeWith makes the shell complete a flag's value from a fixed list of words.
func completeWith(cmd *cobra.Command, flag string, words ...string) {
	complete := cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, complete))
}
