package members

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/reconcile/reconcile/config"
)

// maxMembers keeps a product of lists from exhausting the memory.
const maxMembers = 10_000

// Member is one repetition of a job that has for_each.
type Member struct {
	// Name is the member's values, joined by slashes.
	Name string
	// Config and Job have the values in place of their names. They are nil if that failed.
	Config *config.Config
	Job    *config.Job
	// Err is why the member cannot run.
	Err error
	// Unlisted is set if it stands for several members, whose values could not be listed.
	Unlisted bool

	values map[string]string
	// ownTables is set if the job picks only tables whose names hold a value.
	ownTables bool
}

// with returns the member with a value for one more name.
func (m Member) with(name, value string) Member {
	m.values = config.WithEntry(m.values, name, value)
	if strings.ContainsAny(value, `/"`) {
		value = strconv.Quote(value)
	}
	m.Name = strings.TrimPrefix(m.Name+"/"+value, "/")
	return m
}

// Owns reports whether a pair's name is that of the member, or of one of its tables.
func (m Member) Owns(pair string) bool {
	rest, found := strings.CutPrefix(pair, m.Name)
	return found && (rest == "" || rest[0] == '/')
}

// Runnable returns the members that have their values in place.
func Runnable(members []Member) []Member {
	return slices.DeleteFunc(slices.Clone(members), func(m Member) bool { return m.Job == nil })
}

// lister returns the values of one name of for_each, given those of the names before it. unmatched has an error for
// each glob that matches nothing, while others do.
type lister func(name string, earlier map[string]string) (values []string, unmatched map[string]error, err error)

// repeat returns the member once for each value of one more name. A glob that matches nothing is a member that fails.
func (m Member) repeat(name string, list lister) (members []Member) {
	if m.Err != nil {
		return []Member{m}
	}
	values, unmatched, err := list(name, m.values)
	if err != nil {
		m.Err, m.Unlisted = config.Under("for_each."+name, err), true
		return []Member{m}
	}
	for _, value := range values {
		members = append(members, m.with(name, value))
	}
	for _, glob := range slices.Sorted(maps.Keys(unmatched)) {
		failed := m.with(name, glob)
		failed.Err = config.Under("for_each."+name, unmatched[glob])
		members = append(members, failed)
	}
	return members
}

// expand returns a member for each combination of the job's values.
func expand(cfg *config.Config, job *config.Job, list lister) ([]Member, error) {
	members := []Member{{ownTables: job.PicksTablesByValue()}}
	for _, name := range job.Names() {
		var longer []Member
		for _, m := range members {
			longer = append(longer, m.repeat(name, list)...)
			if len(longer) > maxMembers {
				return nil, config.Under("for_each", fmt.Errorf("has more than %d members", maxMembers))
			}
		}
		members = longer
	}
	if members[0].Name == "" {
		return nil, members[0].Err
	}
	for i, m := range members {
		if m.Err != nil {
			continue
		}
		ownConfig, ownJob, err := cfg.Member(job, m.values)
		if err != nil {
			members[i].Err = err
		} else {
			members[i].Config, members[i].Job = ownConfig, ownJob
		}
	}
	return members, nil
}

// Samples returns a job's members without connecting. Two made-up values stand for those of each glob.
func Samples(cfg *config.Config, job *config.Job) ([]Member, error) { return samples(cfg, job, false) }

// possible is [Samples] with a made-up second value for a list of one. A job that has one member today may have had
// more, whose rows are still in a target that they shared.
func possible(cfg *config.Config, job *config.Job) []Member {
	members, _ := samples(cfg, job, true) // Validation reports any error.
	return members
}

func samples(cfg *config.Config, job *config.Job, atLeastTwo bool) ([]Member, error) {
	return expand(cfg, job, func(name string, earlier map[string]string) ([]string, map[string]error, error) {
		switch values := job.ForEach[name].List; {
		case len(values) == 1 && atLeastTwo:
			return []string{values[0], values[0] + "2"}, nil, nil
		case values != nil:
			return values, nil, nil
		}
		_, err := locateServer(cfg, job, name, earlier)
		return []string{name + "_1", name + "_2"}, nil, err
	})
}
