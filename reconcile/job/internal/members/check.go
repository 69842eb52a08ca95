package members

import (
	"cmp"
	"errors"
	"reflect"
	"slices"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile/naming"
)

// Check makes a check of a job for each of its members, and checks that they differ.
// A variable that is not set stops only the members
// that use it, and so is an error only if that is all of them.
func Check(cfg *config.Config, job *config.Job, check func(*config.Config, *config.Job) error) error {
	members, err := Samples(cfg, job)
	if err != nil {
		return err
	}
	var unset []error
	for _, m := range members {
		if m.Err == nil {
			m.Err = check(m.Config, m.Job)
		}
		if m.Err != nil && !errors.Is(m.Err, config.ErrUnset) {
			return m.Err
		}
		unset = append(unset, m.Err)
	}
	if !slices.Contains(unset, nil) {
		return unset[0]
	}
	return cmp.Or(checkDistinct(Runnable(members)), checkDeletes(job, possible(cfg, job)))
}

var errSameOutput = errors.New("is the same for several members: put a {{name}} in it")

// checkDistinct refuses members that would undo each other's work.
func checkDistinct(members []Member) error {
	job := members[0].Job
	if last := members[len(members)-1]; len(members) > 1 && isSameWork(members[0], last) {
		return config.Under("for_each", errors.New("the members are all alike: put a {{name}} in the job"))
	}
	if c := job.Compare; c != nil {
		sameConflicts := func(m Member) bool { return m.Job.Compare.Conflicts == c.Conflicts }
		switch {
		case c.IfExists != "append" && repeats(members, func(m Member) footprint { return m.footprint("").ofTarget() }):
			return config.Under("compare.out", errSameOutput)
		case c.Conflicts != "" && slices.ContainsFunc(members[1:], sameConflicts):
			return config.Under("compare.conflicts", errSameOutput)
		}
	}
	return nil
}

// checkDeletes refuses members that share a target which nothing divides, if they delete.
func checkDeletes(job *config.Job, members []Member) error {
	for _, glob := range append(naming.GlobsFirst(job.Overrides), "") {
		w := cmp.Or(job.Overrides[glob].Write, job.Write)
		if w != nil && w.Delete && repeats(members, func(m Member) footprint { return m.footprint(glob) }) {
			return config.Under("write.delete", errors.New("the members share their target, so each would delete "+
				`the others' rows: divide it by a filter, as in target_where: "tenant = '{{name}}'", `+
				"or by a constant in the key"))
		}
	}
	return nil
}

func isSameWork(a, b Member) bool {
	return reflect.DeepEqual(a.Job, b.Job) && reflect.DeepEqual(a.Config.Connections, b.Config.Connections) &&
		reflect.DeepEqual(a.Config.Datasets, b.Config.Datasets)
}
