package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/job"
)

// pairFlags are the flags of diff and sync. They fill a [config.Job].
type pairFlags struct {
	jobName    string
	members    []string
	job        config.Job
	write      config.Write
	state      string
	checkpoint string
	datasets   datasetFlags
	output     outputFlags
}

func (f *pairFlags) bind(cmd *cobra.Command) {
	flags, j := cmd.Flags(), &f.job
	flags.SortFlags = false
	flags.StringVar(&f.jobName, "job", "",
		"take the addresses and settings of the config's `job`; other flags go on top")
	flags.StringSliceVar(&f.members, "member", nil,
		"for a job with for_each: `globs` of members, and !globs to leave out")
	flags.StringSliceVarP(&j.Key, "key", "k", nil,
		"the `columns` that identify a row (default: the primary or a unique key)")
	f.datasets.bind(cmd, j)
	flags.Var((*count)(&j.Source.ExpectMatches), "expect-matches",
		"the number of tables or files that a glob as the source must match")
	flags.StringVar(&j.SourceWhere, "source-where", "", "filter the source by an `SQL` condition")
	flags.StringVar(&j.TargetWhere, "target-where", "", "filter the target by an `SQL` condition")
	flags.Func("since",
		"compare only the keys that are recent on either side: `column=span`, such as 3d, or column=date",
		func(text string) error { return j.Since.UnmarshalText([]byte(text)) })
	flags.BoolFunc("keys-only", "compare only which keys exist, but append whole rows", optionalBool(&j.KeysOnly))
	flags.StringSliceVar(&j.Tables, "tables", nil, "for whole databases: `globs` to include, and !globs to leave out")
	bindNames(cmd, j)
	flags.BoolFunc("structure",
		"also compare keys, indexes, foreign keys, NOT NULL, defaults, checks, types and sequences",
		optionalBool(&j.Structure))
	j.Settle = flags.Duration("settle", 0, "wait, then read the differing rows again and drop those that now agree")
	flags.DurationVar(&j.MaxLag, "max-lag", 0,
		"fail if a replica is further behind (default: wait a minute for one that follows the other side)")
	flags.StringSliceVar(&j.FailOn, "fail-on", nil,
		"the `kinds` of drift that count: missing, changed, extra, schema, in_flight (default: all but in_flight)")
	completeWith(cmd, "fail-on", "missing", "changed", "extra", "schema", "in_flight")
	flags.Func("min-rows", "fail, and write nothing, if the source has fewer than `N` rows", optionalCount(&j.MinRows))

	flags.StringSliceVar(&j.Which, "which", nil,
		"the `rows` to list: missing, extra, changed, equal, in_flight, left_only, right_only, both")
	completeWith(cmd, "which", "missing", "extra", "changed", "equal", "in_flight", "left_only", "right_only", "both")
	f.output.bind(cmd)

	flags.BoolVar(&f.write.Update, "update", false, "also update the changed rows (diff: only with --format sql)")
	flags.BoolVar(&f.write.Delete, "delete", false, "also delete the extra rows (diff: only with --format sql)")
	flags.StringVar(&f.write.MaxDeletes, "max-deletes", "10%",
		"write nothing if more than this `number` or share of rows would be deleted")
	flags.BoolVar(&f.write.NoKey, "no-key", false, "allow appending where there is no key")
	flags.BoolVar(&f.write.ToReplica, "write-to-replica", false, "allow writing to a replica or a subscribed table")
	flags.StringVar(&f.write.IfExists, "if-exists", "append", "the `action` if the target table exists: append or fail")
	completeWith(cmd, "if-exists", "append", "fail")

	flags.StringVar(&j.Strategy, "strategy", "auto", "the `way` to read: auto, ranges, buckets, scan or cluster")
	completeWith(cmd, "strategy", "auto", "ranges", "buckets", "scan", "cluster")
	flags.Var((*count)(&j.ChunkRows), "chunk-rows", "the rows in a key range")
	bindTuning(cmd, &j.Tuning)
	flags.StringVar(&f.checkpoint, "checkpoint", "", "keep the progress in a `file`, and go on from what it holds")
	flags.DurationVar(&j.MaxRuntime, "max-runtime", 0, "stop cleanly after this long, to go on later with --checkpoint")
}

// useState applies --state.
func (f *pairFlags) useState(runner *job.Runner) error {
	if f.state == "" {
		return nil
	}
	state, err := filepath.Abs(f.state)
	runner.Config.State = config.Path(state)
	return err
}

// runPair runs the job that the flags describe, with two addresses or --job.
func (a *app) runPair(cmd *cobra.Command, f *pairFlags, addresses []string, writes bool) error {
	if f.job.MaxRuntime > 0 && f.checkpoint == "" {
		return errors.New("--max-runtime needs --checkpoint, the file to go on from")
	}
	if cmd.Flags().Changed("job") {
		return a.runNamedJob(cmd, f, writes)
	}
	if f.members != nil {
		return errors.New("--member needs --job, and a job with for_each")
	}
	ctx, j := cmd.Context(), &f.job
	j.Source.From, j.Target.From = config.Secret(addresses[0]), config.Secret(addresses[1])
	if writes {
		j.Write = &f.write
	}
	runner, err := a.adHocRunner(j.Source, j.Target)
	if err != nil {
		return err
	}
	if err := f.useState(runner); err != nil {
		return err
	}
	if err := f.datasets.fill(j, runner, &j.Source, &j.Target); err != nil {
		return err
	}
	if err := runner.ValidateJob(j); err != nil {
		return asFlagError(err)
	}
	return a.report(ctx, runner, []*config.Job{j}, f.output, f.aside(runner.Run))
}

// aside returns run for a job that the flags have made or changed.
func (f *pairFlags) aside(run runFunc) runFunc {
	return func(ctx context.Context, j *config.Job, options job.Options) *reconcile.Result {
		options.Aside, options.Checkpoint = true, f.checkpoint
		return run(ctx, j, options)
	}
}

// asFlagError rewrites an error about a configuration key so that it names the corresponding flag.
func asFlagError(err error) error {
	keyErr, ok := errors.AsType[*config.KeyError](err)
	if !ok {
		return err
	}
	path := strings.Split(keyErr.Key, ".")
	key := path[len(path)-1]
	switch key {
	case "source", "sources", "target", "datasets":
		return err
	case "map_tables":
		return fmt.Errorf("--map-table: %w", keyErr.Err)
	case "types":
		return fmt.Errorf("--type: %w", keyErr.Err)
	case "tolerance":
		return fmt.Errorf("--%w", keyErr.Err) // The message opens with the flag's name.
	default:
		return fmt.Errorf("--%s: %w", strings.ReplaceAll(key, "_", "-"), keyErr.Err)
	}
}
