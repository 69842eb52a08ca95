package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/reconcile/reconcile/reconcile/naming"
)

// Config is one configuration file. The zero value has no names and no jobs.
type Config struct {
	// State is the folder for history, alert memory and undo scripts. The default is "state" beside the file.
	State  Path `yaml:"state"`
	Daemon `yaml:",inline"`
	// Connections names databases, for addresses such as shop#orders.
	Connections map[string]Connection `yaml:"connections"`
	// Datasets names tables, queries and files.
	Datasets map[string]Dataset `yaml:"datasets"`
	// Alerts names the destinations that alerts go to.
	Alerts map[string]Destination `yaml:"alerts"`
	// Jobs names the comparisons to run.
	Jobs map[string]*Job `yaml:"jobs"`

	// File is the path that the configuration was loaded from, and Dir its absolute folder.
	File, Dir string `yaml:"-"`

	// lines holds the line of each key, by its dotted path.
	lines map[string]int
	unset map[entry]error
	// templates has the connections and datasets that hold a name of for_each, with the reason for which each cannot
	// be used. That is nil in the configuration of a member that has its values.
	templates map[entry]error
}

// Load reads and validates a file. Its errors name the file, the line and the key. A variable that is not set is an
// error only for the keys that every command needs: see [Config.Unset].
func Load(file string) (*Config, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("config: %w", err)
	}
	dir, err := filepath.Abs(filepath.Dir(file))
	if err != nil {
		return nil, fmt.Errorf("config: %w", err)
	}
	c := &Config{File: file, Dir: dir, lines: map[string]int{}, unset: map[entry]error{}}
	if err := decode(text, c); err != nil {
		return nil, err
	}
	c.State = cmp.Or(c.State, Path(filepath.Join(dir, "state")))
	for name, job := range c.Jobs {
		if job == nil {
			job = &Job{}
			c.Jobs[name] = job
		}
		job.Name, job.Dir = name, dir
		job.Settle = cmp.Or(job.Settle, new(DefaultSettle))
	}
	c.markTemplates()
	if err := c.validate(); err != nil {
		return nil, err
	}
	return c, nil
}

// JobList returns the jobs in the order of the file.
func (c *Config) JobList() []*Job {
	return slices.SortedFunc(maps.Values(c.Jobs), func(a, b *Job) int {
		return cmp.Or(c.lines["jobs."+a.Name]-c.lines["jobs."+b.Name], cmp.Compare(a.Name, b.Name))
	})
}

// Select returns the jobs that some names or globs match, or all of them when there is none. The jobs of one glob are
// in the order of the file.
func (c *Config) Select(names []string) ([]*Job, error) {
	if len(c.Jobs) == 0 {
		return nil, fmt.Errorf("%s has no jobs", c.File)
	}
	if len(names) == 0 {
		return c.JobList(), nil
	}
	var jobs []*Job
	for _, name := range names {
		matched := slices.DeleteFunc(c.JobList(), func(job *Job) bool {
			isGlob := c.Jobs[name] == nil && naming.HasWildcard(name)
			return job.Name != name && (!isGlob || !naming.Matches(name, job.Name))
		})
		if len(matched) == 0 {
			return nil, fmt.Errorf("%s has no job %q%s", c.File, name, suggest(name, maps.Keys(c.Jobs)))
		}
		jobs = append(jobs, slices.DeleteFunc(matched, func(job *Job) bool { return slices.Contains(jobs, job) })...)
	}
	return jobs, nil
}

func (c *Config) validate() error {
	problems := []error{c.At("", c.validateDaemon())}
	check := func(section Section, name string, err error) {
		if c.unset[entry{section, name}] == nil {
			problems = append(problems, c.At(string(section)+"."+name, err))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Connections)) {
		check(InConnections, name, c.Connections[name].validate())
	}
	for _, name := range slices.Sorted(maps.Keys(c.Datasets)) {
		if _, clash := c.Connections[name]; clash {
			problems = append(problems, c.At("datasets."+name, errors.New("a connection has this name too")))
		}
		if c.Datasets[name].From == "" {
			check(InDatasets, name, errors.New(`needs "from"`))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Alerts)) {
		check(InAlerts, name, c.Alerts[name].validate())
	}
	for _, job := range c.JobList() {
		check(InJobs, job.Name, job.validate())
		check(InJobs, job.Name, Under("alert", job.Alert.validate(c.Alerts)))
	}
	return errors.Join(problems...)
}
