package reconcile

import (
	"context"
	"maps"
	"slices"
)

// writeOrder is the order of a table's writes: inserts, updates, deletes.
var writeOrder = []Drift{Missing, Changed, Extra}

// mostRounds bounds how often rows that other rows stand in the way of are tried.
const mostRounds = 10

// repair is the writing of one pair.
type repair struct {
	// comparison is a copy, with a layout and a meter of its own.
	comparison
	options WriteOptions
	meter   *Meter
	// writer is nil when there is nothing to write.
	writer Writer
	traits Traits
	// exact is the layout without trimming or case folding, which excuse no altered write.
	exact *layout
	// creates is set when the target is, or would be, created, and created once it has been.
	creates, created bool
	steps            map[Drift]*step
	// undo is nil when the pair only appends.
	undo *journal
	// linked has the pair itself, and those whose writes may clear the way for its own.
	linked []*repair
}

// plans reports whether the target is left alone.
func (r *repair) plans() bool { return r.options.DryRun || r.options.Script != nil }

// repair writes to the targets of the pairs that ask for it. Parents are
// written before their children, and deleted after them.
func (env *environment) repair(ctx context.Context, comparisons []*comparison) {
	comparisons = slices.DeleteFunc(slices.Clone(comparisons), func(c *comparison) bool { return c.pair.Write == nil })
	if len(comparisons) == 0 {
		return
	}
	env.meter.begin("writing", 0)
	env.forEach(ctx, comparisons, (*comparison).prepareRepair)
	comparisons = slices.DeleteFunc(comparisons, func(c *comparison) bool { return c.repair == nil || c.repair.writer == nil })
	stages := orderTables(comparisons)
	defer shareJournals(comparisons)()

	for range mostRounds {
		worked := false
		for _, levels := range stages {
			for _, kind := range writeOrder {
				for i := range levels {
					if kind == Extra {
						i = len(levels) - 1 - i
					}
					worked = env.runSteps(ctx, levels[i], kind) || worked
				}
			}
		}
		if !worked {
			return
		}
	}
}

// runSteps runs the steps of one kind that are due, and reports whether there were any.
func (env *environment) runSteps(ctx context.Context, level []*comparison, kind Drift) bool {
	run := func(c *comparison, ctx context.Context) error { return c.repair.steps[kind].run(ctx) }
	var writing []*comparison
	worked := false
	for _, c := range level {
		s := c.repair.steps[kind]
		if s == nil || c.result.Err != nil || !s.due() {
			continue
		}
		if worked = true; c.repair.plans() {
			// Plans are made in turn, since many pairs share one script.
			c.attempt(ctx, run)
		} else {
			writing = append(writing, c)
		}
	}
	env.forEach(ctx, writing, run)
	return worked
}

// total counts the rows of the given kinds that have been written, or planned, so far.
func (r *repair) total(kinds Drift) (rows int64) {
	for kind, s := range r.steps {
		if kinds&kind != 0 {
			rows += s.written
		}
	}
	return rows
}

// report puts the writes into the result, and takes what is now in order out of
// drift. It returns the writes that were rejected or only planned, and whether any drift has gone.
func (r *repair) report(drift map[Drift]int64) (unwritten map[Drift]int64, repaired bool) {
	before, unwritten := maps.Clone(drift), map[Drift]int64{}
	writes := Writes{Inserted: r.total(Missing), Updated: r.total(Changed), Deleted: r.total(Extra)}
	for _, kind := range writeOrder {
		s := r.steps[kind]
		if s == nil {
			continue
		}
		s.release()
		s.rejected.merge(s.blocked)
		writes.Add(Writes{Rejected: s.rejected.count, Gone: s.gone, Skipped: s.resolved})
		r.result.Rejections = keepFirst(r.result.Rejections, s.rejected.first...)
		if unwritten[kind] = s.rejected.count; r.plans() {
			unwritten[kind] += s.written
		} else {
			drift[kind] -= s.written + s.resolved + s.gone
		}
	}
	if r.created {
		drift[SchemaDrift]--
	} else if r.creates {
		unwritten[SchemaDrift] = 1
	}
	if r.plans() {
		r.result.Planned = &writes
	} else {
		r.result.Writes = writes
	}
	return unwritten, !maps.Equal(before, drift)
}
