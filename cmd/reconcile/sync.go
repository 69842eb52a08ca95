package main

import "github.com/spf13/cobra"

func (a *app) syncCommand() *cobra.Command {
	var flags pairFlags
	cmd := &cobra.Command{
		Use:   "sync SOURCE TARGET",
		Short: "Append the missing rows to the target",
		Long: `Append the missing rows to TARGET, and create its table if it is absent.
No existing row is touched without --update or --delete.

` + addressHelp,
		Example: `  reconcile sync postgres://app@db1/shop#orders mysql://app@db2/shop --dry-run
  reconcile sync shop#orders warehouse --update --delete --max-deletes 500
  reconcile sync prices.csv sqlite:app.db#prices --key sku --out repair.sql
  reconcile sync --job shop --tables orders --update`,
		Args: addressesOrJob,
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.runPair(cmd, &flags, args, true)
		},
	}
	flags.bind(cmd)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("job", a.completeJobs))
	cmd.Flags().StringVar(&flags.state, "state", "",
		"the `folder` that undo scripts go under (default: the config's, else the user's)")
	return cmd
}
