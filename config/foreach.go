package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile/naming"
)

// Values is what one name of a job's for_each stands for: a list, or else the databases or schemas that some globs
// match when the job runs.
type Values struct {
	// List is set where the values are written out.
	List []string `yaml:"-"`
	// From is the connection or the URL whose databases or schemas are listed.
	From Secret `yaml:"from"`
	// Databases picks databases of the server by glob. A leading ! leaves some out.
	Databases []string `yaml:"databases"`
	// Schemas picks schemas of the database by glob. A leading ! leaves some out.
	Schemas []string `yaml:"schemas"`

	// position orders the names as the file does.
	position int
}

const namePattern = `[A-Za-z_]\w*`

var (
	validName   = regexp.MustCompile(`^` + namePattern + `$`)
	placeholder = regexp.MustCompile(`\{\{ *(` + namePattern + `) *\}\}`)
)

func (v Values) validate() error {
	switch {
	case v.From == "" && v.Databases == nil && v.Schemas == nil:
	case v.From == "":
		return errors.New(`needs "from", the connection to ask`)
	case (len(v.Databases) == 0) == (len(v.Schemas) == 0):
		return errors.New(`needs either "databases" or "schemas"`)
	default:
		return nil
	}
	for i, value := range v.List {
		switch {
		case value == "":
			return errors.New("a value is empty")
		case strings.Contains(value, "://"):
			return errors.New("a value is a name, and is shown in reports: put each URL under connections, " +
				"and list their names")
		case len(v.List) == 1 && strings.Contains(value, "*"):
			return errors.New("a glob is written {from: CONNECTION, databases: GLOB}, or with schemas")
		case slices.Index(v.List, value) < i:
			return fmt.Errorf("%q is listed twice", value)
		}
	}
	if len(v.List) == 0 {
		return errors.New("needs a list such as [a, b], or a glob such as {from: shop, databases: tenant_*}")
	}
	return nil
}

// Names returns the names of the job's for_each, in the order of the file.
func (j *Job) Names() []string {
	return slices.SortedFunc(maps.Keys(j.ForEach), func(a, b string) int {
		return cmp.Or(j.ForEach[a].position-j.ForEach[b].position, cmp.Compare(a, b))
	})
}

// PicksTablesByValue reports whether the job's tables are only those that globs with a {{name}} pick.
func (j *Job) PicksTablesByValue() bool {
	wanted, _ := naming.SplitGlobs(j.Tables)
	isFixed := func(glob string) bool { return !placeholder.MatchString(glob) }
	return len(wanted) > 0 && !slices.ContainsFunc(wanted, isFixed)
}

func (j *Job) validateForEach() error {
	if j.ForEach == nil {
		return j.checkConstants()
	}
	if len(j.ForEach) == 0 {
		return Under("for_each", errors.New("needs a name and its values, such as {db: [a, b]}"))
	}
	for _, name := range j.Names() {
		if !validName.MatchString(name) {
			return Under("for_each", fmt.Errorf("%q is not a name of letters, digits and underscores", name))
		}
		if err := j.ForEach[name].validate(); err != nil {
			return Under("for_each."+name, err)
		}
	}
	for key, text := range map[string]string{
		"out": string(j.Out), "temp_dir": string(j.TempDir), "heartbeat": j.Heartbeat.Reveal(),
	} {
		if placeholder.MatchString(text) {
			return Under(key, errors.New("is one for the whole job, and takes no {{name}}"))
		}
	}
	return nil
}

// checkConstants refuses a {{name}} in a constant of a job that has no for_each, which would write it as it stands.
// Elsewhere such text may be meant, as in a PostgreSQL array.
func (j *Job) checkConstants() error {
	err := j.Reading.checkConstants()
	for _, glob := range slices.Sorted(maps.Keys(j.Overrides)) {
		err = cmp.Or(err, Under("overrides."+glob, j.Overrides[glob].checkConstants()))
	}
	for key, dataset := range j.Datasets() {
		err = cmp.Or(err, Under(key, dataset.checkConstants()))
	}
	return err
}

func (r Reading) checkConstants() error {
	for _, column := range slices.Sorted(maps.Keys(r.Set)) {
		if text := r.Set[column]; text != nil && placeholder.MatchString(*text) {
			return Under("set."+column, fmt.Errorf("%s %w", placeholder.FindString(*text), ErrNeedsValue))
		}
	}
	return nil
}

// ErrNeedsValue marks a {{name}} for which a job's for_each gives no value.
var ErrNeedsValue = errors.New("is not a name in the job's for_each")

// markTemplates has [Config.Unset] refuse the connections and datasets that hold a name of any for_each. Only a member
// can use them. In a file without for_each, such text means what it says.
func (c *Config) markTemplates() {
	c.templates = map[entry]error{}
	declared := map[string]bool{}
	for _, job := range c.Jobs {
		for name := range job.ForEach {
			declared[name] = true
		}
	}
	mark := func(at entry, s *substitution) {
		if name := s.unknown; declared[name] {
			c.templates[at] = fmt.Errorf("%s.%s: {{%s}} %w", at.section, at.name, name, ErrNeedsValue)
		}
	}
	for name, connection := range c.Connections {
		s := &substitution{config: c}
		substitute(s, connection)
		mark(entry{InConnections, name}, s)
	}
	for name, dataset := range c.Datasets {
		s := &substitution{config: c}
		substitute(s, dataset)
		if err := dataset.checkConstants(); err != nil {
			c.templates[entry{InDatasets, name}] = Under("datasets."+name, err)
		}
		mark(entry{InDatasets, name}, s)
	}
}

// With returns the configuration as one member of a job sees it: with some values in place of their names in its
// connections and datasets. [Config.Unset] refuses an entry that needs another name, or that a value does not suit.
func (c *Config) With(values map[string]string) *Config {
	member := *c
	member.Connections, member.Datasets = maps.Clone(c.Connections), maps.Clone(c.Datasets)
	member.templates = map[entry]error{}
	// Connections come first, since they decide how a dataset's SQL quotes a name.
	for at := range c.templates {
		if s := (&substitution{config: &member, values: values}); at.section == InConnections {
			member.Connections[at.name] = substitute(s, c.Connections[at.name])
			member.templates[at] = Under("connections."+at.name, s.err)
		}
	}
	addresses := &Config{Connections: member.Connections, Datasets: c.Datasets}
	for at := range c.templates {
		if s := (&substitution{config: addresses, values: values}); at.section == InDatasets {
			member.Datasets[at.name] = substitute(s, c.Datasets[at.name])
			member.templates[at] = Under("datasets."+at.name, s.err)
		}
	}
	return &member
}

// Member returns one repetition of a job that has for_each, and the configuration to run it with.
func (c *Config) Member(job *Job, values map[string]string) (*Config, *Job, error) {
	cfg, template := c.With(values), *job
	template.ForEach = nil
	s := &substitution{config: cfg, values: values}
	s.sides = map[string][]Dataset{"source": job.SourceList(), "target": {job.Target}}
	member := substitute(s, template)
	return cfg, &member, s.err
}

// Address returns an address with some values in place of their names.
func (c *Config) Address(address Secret, values map[string]string) (Secret, error) {
	s := &substitution{config: c, values: values}
	return substitute(s, Dataset{From: address}).From, s.err
}
