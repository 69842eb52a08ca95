package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/reconcile/reconcile/reconcile/daemon/access"
)

func (a *app) dashboardCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "dashboard",
		Short: "Print the link that signs in to the daemon's dashboard",
		Long: `Print the link that signs in to the daemon's dashboard. Whoever has it can see the differing
values, accept them and start runs, so treat it as a password.`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			runner, err := a.loadConfig()
			if err != nil {
				return err
			}
			link, err := access.SignInLink(runner.Config)
			if err == nil {
				_, err = fmt.Fprintln(a.stdout, link)
			}
			return err
		},
	}
}
