package config

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"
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
