package job

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/dataset"
)

// checkMembers is a check of a job, made for each of its members. A variable that is not set stops only the members
// that use it, and so is an error only if that is all of them.
func (r *Runner) checkMembers(job *config.Job, check func(*Runner, *config.Job) error) error {
	members, err := r.sampleMembers(job)
	if err != nil {
		return err
	}
	var unset []error
	for _, m := range members {
		if m.err == nil {
			m.err = check(m.Runner, m.job)
		}
		if isFault(m.err) {
			return m.err
		}
		unset = append(unset, m.err)
	}
	if !slices.Contains(unset, nil) {
		return unset[0]
	}
	return checkDistinct(runnable(members))
}

// runnable returns the members that have their values in place.
func runnable(members []member) []member {
	return slices.DeleteFunc(slices.Clone(members), func(m member) bool { return m.jobRun == nil })
}

// footprint is what a member writes to, as far as its settings tell. Each field is empty where they do not.
type footprint struct {
	// target identifies the target, or the output of a compare job, and database the connection to it.
	target, database string
	// filter and constants are what may limit the target to the member's own rows.
	filter, constants string
}

// footprint is for the job's settings, with those of one override if its glob is given.
func (m member) footprint(glob string) (f footprint) {
	if m.jobRun == nil {
		return f
	}
	written := m.job.Target
	if m.job.Compare != nil {
		written = m.job.Compare.Out
	}
	target, err := m.locate(written, m.job.Dir)
	if err != nil {
		return f
	}
	f.database = target.connection.URL.Reveal()
	f.target = fmt.Sprintf("%q %v %v %q", f.database, target.file, target.table, target.query)
	if m.ownTables {
		f.target += fmt.Sprintf("%q", m.job.Tables)
	}
	if target.isDatabase() && m.job.Compare == nil {
		// The target's tables are named after the source's.
		if source, _, err := m.locateSides(m.job); err == nil && !source.isDatabase() {
			f.target += source.stem()
		}
	}
	settings := override(m.job.Pair, m.job.Overrides[glob])
	f.filter = dataset.AllOf(target.where, settings.TargetWhere, settings.Where)
	f.constants = fmt.Sprintf("%q", m.constants(settings))
	return f
}

// constants returns the values that the member's sources give to each constant column, as JSON.
func (m member) constants(settings config.Pair) map[string]string {
	values := map[string]string{}
	if source, err := m.locateSource(m.job); err == nil && m.job.Compare == nil {
		for _, part := range append(source.parts, source) {
			for column, value := range mergeMaps(settings.Set, part.readOptions.Set) {
				text, _ := json.Marshal(value) // It is text, or nil.
				values[column] += string(text)
			}
		}
	}
	return values
}

// varyingConstants names the constant columns whose values are not the same for all the members.
func varyingConstants(members []member) (columns []string) {
	for _, m := range members {
		for _, glob := range append(globsFirst(m.job.Overrides), "") {
			first := members[0].constants(override(members[0].job.Pair, members[0].job.Overrides[glob]))
			for column, value := range m.constants(override(m.job.Pair, m.job.Overrides[glob])) {
				if value != first[column] && !slices.Contains(columns, column) {
					columns = append(columns, column)
				}
			}
		}
	}
	return columns
}

var errSameOutput = errors.New("is the same for several members: put a {{name}} in it")

// checkDistinct refuses members that would undo each other's work.
func checkDistinct(members []member) error {
	job := members[0].job
	if last := members[len(members)-1]; len(members) > 1 && isSameWork(members[0], last) {
		return config.Under("for_each", errors.New("the members are all alike: put a {{name}} in the job"))
	}
	if c := job.Compare; c != nil {
		sameConflicts := func(m member) bool { return m.job.Compare.Conflicts == c.Conflicts }
		switch {
		case c.IfExists != "append" && repeats(members, func(m member) footprint { return m.footprint("").ofTarget() }):
			return config.Under("compare.out", errSameOutput)
		case c.Conflicts != "" && slices.ContainsFunc(members[1:], sameConflicts):
			return config.Under("compare.conflicts", errSameOutput)
		}
		return nil
	}
	for _, glob := range append(globsFirst(job.Overrides), "") {
		w := cmp.Or(job.Overrides[glob].Write, job.Write)
		if w != nil && w.Delete && repeats(members, func(m member) footprint { return m.footprint(glob) }) {
			return config.Under("write.delete", errors.New("the members share their target, so each would delete "+
				`the others' rows: divide it by a filter, as in target_where: "tenant = '{{name}}'", `+
				"or by a constant in the key"))
		}
	}
	return nil
}

func isSameWork(a, b member) bool {
	return reflect.DeepEqual(a.job, b.job) && reflect.DeepEqual(a.Config.Connections, b.Config.Connections) &&
		reflect.DeepEqual(a.Config.Datasets, b.Config.Datasets)
}

func (f footprint) ofTarget() footprint { return footprint{target: f.target} }

// repeats reports whether two members have the same footprint.
func repeats(members []member, of func(member) footprint) bool {
	seen := map[footprint]bool{}
	for _, m := range members {
		f := of(m)
		if seen[f] && f.target != "" {
			return true
		}
		seen[f] = true
	}
	return false
}

// describeSharing returns a function that tells package reconcile how a member shares its target. It judges by the
// sample members, since a glob that has one match today may have had more, whose rows are still there.
func (r *Runner) describeSharing(job *config.Job) func(member) reconcile.Member {
	samples, _ := r.sampleMembers(job) // Validation reports any error.
	byFilter := func(glob string) bool {
		return !repeats(samples, func(m member) footprint {
			f := m.footprint(glob)
			return footprint{target: f.target, filter: f.filter}
		})
	}
	needsConstant := !byFilter("") && !slices.ContainsFunc(globsFirst(job.Overrides), byFilter)
	constants := varyingConstants(runnable(samples))
	return func(m member) reconcile.Member {
		return reconcile.Member{Name: m.name, NeedsConstant: needsConstant, Constants: constants}
	}
}

// sampleOf returns a job that has the shape of the given one, and its runner: itself, or else its first member.
func (r *Runner) sampleOf(job *config.Job) (*Runner, *config.Job) {
	if job.ForEach != nil {
		members, _ := r.sampleMembers(job) // Validation reports any error.
		if members = runnable(members); len(members) > 0 {
			return members[0].Runner, members[0].job
		}
	}
	return r, job
}
