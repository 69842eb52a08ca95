package config

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/reconcile/reconcile/reconcile/naming"
)

// DefaultSettle is the [Pair.Settle] of a job in a configuration file.
const DefaultSettle = 5 * time.Second

// DefaultRetryDelay is the [Job.RetryDelay] of a job that sets none.
const DefaultRetryDelay = 10 * time.Second

// Job is one comparison: of a source and a target, or else of the datasets under Compare.
type Job struct {
	// Name is empty for a job made from flags.
	Name string `yaml:"-"`
	// Dir is the folder that the job's relative addresses start from. If it is empty, that is the working directory.
	Dir string `yaml:"-"`

	// Schedule is five-field cron, @daily or @every 10m. Without it the job runs only by "reconcile run".
	Schedule string `yaml:"schedule"`
	// Timezone is the zone of the schedule.
	Timezone string `yaml:"timezone"`
	// Timeout ends a run that takes longer, as an error.
	Timeout time.Duration `yaml:"timeout"`
	// MaxRuntime stops a run cleanly. The next one goes on from there.
	MaxRuntime time.Duration `yaml:"max_runtime"`
	// Retries is the number of times that a failed run is made again before it alerts.
	Retries int `yaml:"retries"`
	// RetryDelay is the wait before the first retry, which doubles for each further one. The default is 10s.
	RetryDelay time.Duration `yaml:"retry_delay"`

	// ForEach repeats the job for each value of a name, which stands as {{name}} in its other keys.
	ForEach map[string]Values `yaml:"for_each"`

	// Source holds the rows as they should be.
	Source Dataset `yaml:"source"`
	// Sources stands in place of Source for several tables, queries or files, whose rows are compared as one.
	Sources []Dataset `yaml:"sources"`
	// Target is checked against the source, and is the only side ever written to.
	Target Dataset `yaml:"target"`
	Pair   `yaml:",inline"`
	// Tables picks the tables of whole databases by glob. A leading ! leaves tables out.
	Tables []string `yaml:"tables" holds:"glob"`
	// MapTables pairs tables of different names, from the source's name to the target's.
	MapTables map[string]string `yaml:"map_tables"`
	// Overrides replaces keys of the job for the tables that a name or glob matches. Its rules, map, set, compute
	// and types are added to those of the job.
	Overrides map[string]Pair `yaml:"overrides" holds:"glob"`
	// Compare runs a set operation, a field analysis or a merge, in place of a source and a target.
	Compare *Compare `yaml:"compare"`

	Output `yaml:",inline"`
	Tuning `yaml:",inline"`
	// Alert says who is told of drift and errors.
	Alert *Alert `yaml:"alert"`
	// Heartbeat is a URL that is called after each completed run.
	Heartbeat Secret `yaml:"heartbeat"`
}

// Pair holds the settings for comparing one source with one target.
type Pair struct {
	// Key names the columns that identify a row. The default is the source's primary or unique key, else the target's.
	Key []string `yaml:"key"`
	// Columns picks the columns to compare, by name or glob. The default is all.
	Columns []string `yaml:"columns" holds:"glob"`
	// Ignore names columns that are neither compared nor written.
	Ignore []string `yaml:"ignore" holds:"glob"`
	// MatchNames is auto, the default, which pairs names that differ in underscores or spaces but only appends through
	// them; loose, which updates and deletes too; or strict, which does not pair them.
	MatchNames string `yaml:"match_names" enum:"auto,loose,strict"`
	// Structure also compares keys, indexes, foreign keys, NOT NULL, defaults, checks, types and sequences.
	Structure *bool `yaml:"structure"`
	// In Reading, Map, Set and Compute apply to the source, and the other options apply to every file.
	Reading `yaml:",inline"`
	// Where is an SQL condition on both tables.
	Where string `yaml:"where" holds:"sql"`
	// SourceWhere is an SQL condition on the source.
	SourceWhere string `yaml:"source_where" holds:"source"`
	// TargetWhere is an SQL condition on the target.
	TargetWhere string `yaml:"target_where" holds:"target"`
	// Since compares only the keys with a recent row on either side, as in updated_at=3d or updated_at=2027-01-31.
	Since Since `yaml:"since"`
	// Incremental compares only the rows that have changed since the last run, and those that it did not prove equal.
	Incremental *Incremental `yaml:"incremental" also:"boolean"`
	// FullEvery is the time after which an incremental job compares every row again. The default is 7d.
	FullEvery time.Duration `yaml:"full_every"`
	// KeysOnly compares only which keys exist.
	KeysOnly *bool `yaml:"keys_only"`
	// MinRows makes it an error if the source has fewer rows.
	MinRows *int64 `yaml:"min_rows"`
	// Rules apply to columns, by name or glob.
	Rules map[string]Rule `yaml:"rules" holds:"glob"`
	// Settle is the wait before differing rows are read again. The default is 5s.
	Settle *time.Duration `yaml:"settle"`
	// FailOn is the kinds of remaining drift that count. The default is all but in_flight.
	FailOn []string `yaml:"fail_on" enum:"missing,changed,extra,schema,in_flight"`
	// Which is the rows to list. The default is those that are drift.
	Which []string `yaml:"which" enum:"missing,extra,changed,equal,in_flight,left_only,right_only,both"`
	// Strategy forces a way of reading the two sides, or fails. It never changes a result.
	Strategy string `yaml:"strategy" enum:"auto,ranges,buckets,scan,cluster"`
	// ChunkRows is the number of rows in a key range.
	ChunkRows int `yaml:"chunk_rows"`
	// Write repairs the target. Without it the job only audits.
	Write *Write `yaml:"write"`
}

// Rule loosens the comparison of a column, or hides its values.
type Rule struct {
	// Tolerance is a number, a percentage or a duration.
	Tolerance string `yaml:"tolerance" also:"number"`
	// Trim ignores white space around text.
	Trim bool `yaml:"trim"`
	// IgnoreCase ignores letter case.
	IgnoreCase bool `yaml:"ignore_case"`
	// Mask keeps the values out of every output.
	Mask bool `yaml:"mask"`
	// Type is the column's type in a file.
	Type string `yaml:"type"`
}

// Write says how the target is repaired. Missing rows are always appended.
type Write struct {
	// IfExists is append, the default, or fail, which refuses a table that exists. An absent table is created.
	IfExists string `yaml:"if_exists" enum:"append,fail"`
	// Update rewrites the differing columns of changed rows.
	Update bool `yaml:"update"`
	// Delete removes extra rows.
	Delete bool `yaml:"delete"`
	// MaxDeletes is a number of rows or a share of the target, past which nothing is written. The default is 10%.
	MaxDeletes string `yaml:"max_deletes" also:"integer"`
	// NoKey allows appending to a table that has no key.
	NoKey bool `yaml:"no_key"`
	// ToReplica allows writing to a replica or a subscribed table.
	ToReplica bool `yaml:"to_replica"`
}

// Output holds the settings of a job's report.
type Output struct {
	// Out is a file that each run replaces with its report.
	Out Path `yaml:"out"`
	// Format is the format of Out. The default comes from its extension.
	Format string `yaml:"format" enum:"text,json,jsonl,csv,html,markdown,sql"`
	// Limit is the number of rows to list for each pair. The default is 20 in text and Markdown, 1,000 in HTML,
	// else all.
	Limit *int `yaml:"limit"`
	// Raw leaves CSV text that looks like a formula as it is.
	Raw bool `yaml:"raw"`
}

// Tuning limits the resources that a run uses. It never changes a result.
type Tuning struct {
	// Workers is the number of pairs or ranges read at once.
	Workers int `yaml:"workers"`
	// MaxRowsPerSecond limits the rows read from each side.
	MaxRowsPerSecond int `yaml:"max_rows_per_second"`
	// MaxLag replaces that of the job's connections.
	MaxLag time.Duration `yaml:"max_lag"`
	// Memory is the budget for rows, past which they spill to disk. The default is 256MiB.
	Memory Size `yaml:"memory"`
	// TempDir is where rows spill.
	TempDir Path `yaml:"temp_dir"`
}

func (j *Job) validate() error {
	if j.Name == "" || j.Name == "." || j.Name == ".." {
		return fmt.Errorf("%q cannot name a job, as it cannot be part of the address of the job's page", j.Name)
	}
	if err := new(Zone).UnmarshalText([]byte(j.Timezone)); err != nil {
		return Under("timezone", err)
	}
	if j.Schedule != "" {
		if _, err := ParseSchedule(j.Schedule, j.Timezone); err != nil {
			return Under("schedule", err)
		}
	}
	if err := j.validateForEach(); err != nil {
		return err
	}
	paired := j.Source.From != "" || j.Sources != nil || j.Target.From != ""
	switch {
	case j.Compare != nil && (paired || j.Write != nil):
		return errors.New(`"compare" cannot stand beside "source", "target" or "write"`)
	case j.Compare != nil && (j.IsIncremental() || j.IsKeysOnly() || j.MaxRuntime > 0):
		return errors.New(`"compare" cannot stand beside "incremental", "keys_only" or "max_runtime"`)
	case j.Compare != nil:
		return nil
	case j.Sources != nil && j.Source.From != "":
		return errors.New(`has both "source" and "sources"`)
	case j.Source.From == "" && len(j.Sources) == 0 || j.Target.From == "":
		return errors.New(`needs "source" and "target", or else "compare"`)
	case j.Format != "" && j.Out == "":
		return Under("format", errors.New(`needs "out", the file to write`))
	}
	return nil
}

// Masks returns the names and globs of the columns that the rules mask.
func (p Pair) Masks() []string {
	unmasked := func(column string) bool { return !p.Rules[column].Mask }
	return slices.DeleteFunc(naming.GlobsFirst(p.Rules), unmasked)
}

// SharedReading returns the options that apply to all of a job's datasets, with the column types that its rules set.
func (p Pair) SharedReading() Reading {
	types := map[string]string{}
	for column, rule := range p.Rules {
		if rule.Type != "" {
			types[column] = rule.Type
		}
	}
	return p.Reading.Override(Reading{Types: types})
}

// SourceList returns all that the job reads, except its target.
func (j *Job) SourceList() []Dataset {
	switch {
	case j.Compare != nil:
		return j.Compare.Datasets
	case j.Sources != nil:
		return j.Sources
	}
	return []Dataset{j.Source}
}

// Datasets yields the datasets that the job reads, each with its key.
func (j *Job) Datasets() iter.Seq2[string, Dataset] {
	key := "source"
	if j.Compare != nil {
		key = "compare.datasets"
	} else if j.Sources != nil {
		key = "sources"
	}
	return func(yield func(string, Dataset) bool) {
		for _, source := range j.SourceList() {
			if !yield(key, source) {
				return
			}
		}
		if j.Compare == nil {
			yield("target", j.Target)
		}
	}
}

// Writes reports whether the job, or one of its overrides, writes to the target.
func (j *Job) Writes() bool {
	return j.Write != nil || slices.ContainsFunc(slices.Collect(maps.Values(j.Overrides)), func(p Pair) bool {
		return p.Write != nil
	})
}

// Deletes reports whether the settings delete extra rows.
func (p Pair) Deletes() bool { return p.Write != nil && p.Write.Delete }
