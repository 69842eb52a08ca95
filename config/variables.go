package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// ErrUnset marks a reference to an environment variable that is not set and has no default.
var ErrUnset = errors.New("is not set")

var (
	variable      = regexp.MustCompile(`\$?\$\{[^}]*\}?`)
	validVariable = regexp.MustCompile(`^\$\{([A-Za-z_]\w*)(:-([^}]*))?\}$`)
)

// expand replaces each ${NAME} or ${NAME:-default} in one value, and $${ with ${. As in a shell, the default also
// replaces an empty variable. It runs after parsing, so a variable's text is never read as YAML.
func expand(text string) (string, error) {
	var malformed, unset error
	expanded := variable.ReplaceAllStringFunc(text, func(reference string) string {
		if strings.HasPrefix(reference, "$$") {
			return reference[1:]
		}
		parts := validVariable.FindStringSubmatch(reference)
		if parts == nil || strings.Contains(parts[3], "${") {
			malformed = errors.New(
				"want ${NAME} or ${NAME:-default} for an environment variable, or $${ for the characters ${")
			return ""
		}
		content, set := os.LookupEnv(parts[1])
		if !set && parts[2] == "" {
			unset = cmp.Or(unset, fmt.Errorf("the environment variable %s %w", parts[1], ErrUnset))
		}
		return cmp.Or(content, parts[3])
	})
	return expanded, cmp.Or(malformed, unset)
}

// Section is a part of the configuration in which an unset variable stops only what uses the entry that names it.
type Section string

// The sections.
const (
	InConnections Section = "connections"
	InDatasets    Section = "datasets"
	InAlerts      Section = "alerts"
	InJobs        Section = "jobs"
	// InHeartbeats has the heartbeat of each job, without which the job can still run.
	InHeartbeats Section = "heartbeats"
	// InDaemon has one entry without a name, for the top-level keys that only the daemon needs.
	InDaemon Section = "daemon"
)

// entry identifies one entry of a section.
type entry struct {
	section Section
	name    string
}

// unsetValue is a value that could not be read for lack of a variable.
type unsetValue struct {
	// keys leads to the value from the top of the file.
	keys []string
	err  error
}

// entry returns the entry that the value belongs to, and false for a value that every command needs.
func (v unsetValue) entry() (entry, bool) {
	section := Section(v.keys[0])
	switch {
	case section == InJobs && len(v.keys) == 3 && v.keys[2] == "heartbeat":
		return entry{InHeartbeats, v.keys[1]}, true
	case len(v.keys) > 1:
		return entry{section, v.keys[1]}, true
	}
	_, isDaemons := fields(reflect.TypeFor[Daemon]())[v.keys[0]]
	return entry{section: InDaemon}, isDaemons && v.keys[0] != "retention"
}

// Unset returns an [ErrUnset] if an entry names a variable that is not set, and an [ErrNeedsValue] if it is for the
// members of a job. Such an entry is incomplete, has not been validated, and must not be used.
func (c *Config) Unset(section Section, name string) error {
	return cmp.Or(c.unset[entry{section, name}], c.templates[entry{section, name}])
}

// AllUnset returns every [ErrUnset] that [Config.Unset] has.
func (c *Config) AllUnset() []error {
	return slices.SortedFunc(maps.Values(c.unset), func(a, b error) int { return cmp.Compare(a.Error(), b.Error()) })
}
