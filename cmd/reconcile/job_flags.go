package main

import (
	"errors"
	"maps"
	"reflect"
	"slices"

	"github.com/spf13/cobra"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/job"
	"github.com/reconcile/reconcile/reconcile/naming"
)

// withFlags returns a job with the command line's flags on top. It parses them again, into the job, so that only
// those that were given change it. What the job keeps out of a comparison stays out.
func (a *app) withFlags(cmd *cobra.Command, runner *job.Runner, base config.Job, writes bool) (*config.Job, error) {
	var f pairFlags
	parser := &cobra.Command{}
	f.bind(parser)
	parser.Flags().AddFlagSet(cmd.Flags()) // This adds only those that bind has not.
	settle, j := f.job.Settle, &f.job
	*j = base
	if base.Write != nil {
		f.write = *base.Write
	}
	if err := parser.ParseFlags(a.args); err != nil {
		return nil, err
	}

	given := parser.Flags().Changed
	if given("settle") {
		j.Settle = settle
	}
	for flag, conditions := range map[string][2]*string{
		"where":        {&j.Where, &base.Where},
		"source-where": {&j.SourceWhere, &base.SourceWhere},
		"target-where": {&j.TargetWhere, &base.TargetWhere},
	} {
		if given(flag) {
			*conditions[0] = dataset.AllOf(*conditions[1], *conditions[0])
		}
	}
	if given("ignore") {
		j.Ignore = slices.Concat(base.Ignore, j.Ignore)
	}
	if given("tables") {
		j.Tables = widenTables(base.Tables, j.Tables)
	}
	j.Write, j.Incremental = nil, nil
	if writes {
		j.Write = &f.write
	}
	datasets := []*config.Dataset{&j.Source, &j.Target}
	j.Sources = slices.Clone(j.Sources)
	for i := range j.Sources {
		datasets = append(datasets, &j.Sources[i])
	}
	if given("expect-matches") && j.Sources != nil {
		return nil, errors.New(`--expect-matches is for one source: give each glob in "sources" its "expect_matches"`)
	}
	return j, f.datasets.fill(j, runner, datasets...)
}

// overrideWithFlags is [app.withFlags] for a job whose settings are those of an override. What the override does not
// set stays unset, since it comes from the job, which has the flags already.
func (a *app) overrideWithFlags(
	cmd *cobra.Command, runner *job.Runner, table config.Job, writes bool,
) (config.Pair, error) {
	flagged, err := a.withFlags(cmd, runner, table, writes)
	if err != nil {
		return config.Pair{}, err
	}
	before, after := reflect.ValueOf(table.Pair), reflect.ValueOf(&flagged.Pair).Elem()
	for i := range before.NumField() {
		if before.Field(i).IsZero() {
			after.Field(i).SetZero()
		}
	}
	maps.DeleteFunc(flagged.Rules, func(column string, _ config.Rule) bool {
		_, overridden := table.Rules[column]
		return !overridden
	})
	return flagged.Pair, nil
}

// widenTables returns a job's globs, with those that --tables includes. [job.Options.Tables] then picks among them.
func widenTables(configured, asked []string) []string {
	if wanted, _ := naming.SplitGlobs(configured); wanted == nil {
		return append([]string{}, configured...)
	}
	added, _ := naming.SplitGlobs(asked)
	return slices.Concat(configured, added)
}
