package main

import (
	"errors"
	"maps"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reconcile/reconcile/config"
)

// bindNames adds the flags that say how tables and columns are paired.
func bindNames(cmd *cobra.Command, j *config.Job) {
	given := map[string]bool{}
	cmd.Flags().Func("map-table", "pair tables of different names, as `source=target`", func(list string) error {
		j.MapTables = maps.Clone(j.MapTables) // It may be that of a job in the configuration.
		for names := range strings.SplitSeq(list, ",") {
			source, _, _ := strings.Cut(names, "=")
			if given[source] || assign(&j.MapTables, names) != nil {
				return errors.New("want source=target, once for each table")
			}
			given[source] = true
		}
		return nil
	})
	cmd.Flags().StringVar(&j.MatchNames, "match-names", "auto",
		"the `way` to treat names that differ in underscores or spaces: auto pairs them, "+
			"loose also updates and deletes through them, strict does neither")
	completeWith(cmd, "match-names", "auto", "loose", "strict")
}
