package repair

import (
	"context"
	"slices"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/resources"
	"github.com/reconcile/reconcile/reconcile/internal/work"
)

// maxRounds bounds how often the rows that other rows stand in the way of are tried.
const maxRounds = 10

// Run writes to the targets of some pairs. Parents get their inserts before their children, and
// their deletes after them. A table that fails keeps its error, and does not stop the others.
func Run(ctx context.Context, env *resources.Set, tables []*Table) {
	if len(tables) == 0 {
		return
	}
	env.Meter.Begin("writing", 0)
	work.ForEach(tables, env.Workers, func(t *Table) { t.task.Do(ctx, t.prepare) })
	tables = slices.DeleteFunc(slices.Clone(tables), func(t *Table) bool { return t.writer == nil })
	stages := orderTables(tables)
	defer shareUndoScripts(tables)()

	for range maxRounds {
		worked := false
		for _, levels := range stages {
			worked = runStage(ctx, env, levels) || worked
		}
		if !worked {
			return
		}
	}
}

// runStage takes some levels of tables through each operation, and reports whether any had rows to try.
func runStage(ctx context.Context, env *resources.Set, levels [][]*Table) (worked bool) {
	for _, operation := range writeOrder {
		for i := range levels {
			if operation == dataset.Delete {
				i = len(levels) - 1 - i
			}
			worked = runLevel(ctx, env, levels[i], operation) || worked
		}
	}
	return worked
}

// runLevel takes the tables of one level through an operation, and reports whether any had rows to try.
func runLevel(ctx context.Context, env *resources.Set, level []*Table, operation dataset.Operation) (worked bool) {
	run := func(t *Table) { t.task.Do(ctx, t.passes[operation].run) }
	var writing []*Table
	for _, t := range level {
		pass := t.passes[operation]
		if pass == nil || t.task.Err != nil || !pass.startRound() {
			continue
		}
		worked = true
		if t.plansOnly() {
			run(t) // Plans are made in turn, since many tables share one script.
		} else {
			writing = append(writing, t)
		}
	}
	work.ForEach(writing, env.Workers, run)
	return worked
}
