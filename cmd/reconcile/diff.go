package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/reconcile/reconcile/reconcile/report"
)

const addressHelp = `An address is one of:
  postgres://user@host:5432/db#schema.table    mysql://user@host:3306/db#table
  sqlite:app.db#table                          trino://user@host:8080/catalog#schema.table
  people.csv, book.xlsx#Sheet                  shop#orders, crm (names from the config)
  orders/, 's3://lake/orders/*.parquet'        csv:- (standard input)

A target with no #table takes the source's table name. With none on either side,
all the tables are paired by name.`

func (a *app) diffCommand() *cobra.Command {
	var flags pairFlags
	cmd := &cobra.Command{
		Use:   "diff SOURCE TARGET",
		Short: "List the rows that differ",
		Long:  "List the rows that differ. It never writes to a dataset.\n\n" + addressHelp,
		Example: `  reconcile diff postgres://app@db1/shop#orders mysql://app@db2/shop
  reconcile diff staff.xlsx sqlite:app.db#accounts --key email --ignore-case email
  reconcile diff postgres://db1/shop postgres://db2/shop --tables '!audit_*' --out drift.html
  reconcile diff --job shop --tables orders`,
		Args: addressesOrJob,
		RunE: func(cmd *cobra.Command, args []string) error {
			format, err := flags.output.chosenFormat()
			if err != nil {
				return err
			}
			if format != report.SQL && (flags.write.Update || flags.write.Delete) {
				return errors.New("diff never writes: use --update and --delete with sync, or with --format sql")
			}
			return a.runPair(cmd, &flags, args, format == report.SQL)
		},
	}
	flags.bind(cmd)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("job", a.completeJobs))
	return cmd
}
