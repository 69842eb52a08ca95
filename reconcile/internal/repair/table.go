package repair

import (
	"context"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/extsort"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/resources"
	"github.com/reconcile/reconcile/reconcile/internal/undo"
	"github.com/reconcile/reconcile/reconcile/internal/work"
	"github.com/reconcile/reconcile/reconcile/option"
	"github.com/reconcile/reconcile/reconcile/progress"
)

// writeOrder is the order of a table's writes.
var writeOrder = []dataset.Operation{dataset.Insert, dataset.Update, dataset.Delete}

// repairs has the kind of finding that each operation repairs.
var repairs = map[dataset.Operation]drift.Kind{
	dataset.Insert: drift.Missing,
	dataset.Update: drift.Changed,
	dataset.Delete: drift.Extra,
}

// Plan is what a comparison's planning says about a pair whose target is to be repaired.
type Plan struct {
	Options option.WriteOptions
	Mapping *mapping.Mapping
	Schema  drift.SchemaDiff
	// OneOfMany is set for a table of a whole database.
	OneOfMany bool
	// SharedFilter is the SQL condition that applies to both sides, beside their own.
	SharedFilter string
	// Followers has, for the source and the target, the replication that writes to it, or nil.
	Followers [2]*dataset.Follower
	// Windowed is set where only recent keys are compared.
	Windowed bool
	// Chunking has the readers by key range, if there are any. ChunkingFor finds them once the target has been created.
	Chunking    dataset.Chunking
	ChunkingFor func(context.Context, *mapping.Mapping) (dataset.Chunking, error)
}

// Findings is what the comparison found.
type Findings struct {
	// Differences holds every finding that differs. The repair reads it, and leaves it as it is.
	Differences *extsort.Sorter
	Counts      drift.Counts
	// ChangedRows has, for each column, the number of changed rows in which it differs.
	ChangedRows []int64
	// Partial is set where Counts leaves out rows of the target, as for a time window.
	Partial bool
	// Unfinished is set where the rest of the pair is yet to be compared. Nothing is then deleted, since the limit on
	// deletes is for all of it.
	Unfinished bool
}

// Table is the writing of one pair's target. Call Validate, then SetFindings once the pair has been
// compared, then pass it to Run, and call Finish.
type Table struct {
	plan    Plan
	options option.WriteOptions
	// env counts no progress, since rows are read again and again. meter counts each once, as it is written.
	env   *resources.Set
	meter *progress.Meter
	task  work.Task

	// columns and chunking are the plan's until the target is created.
	columns  *mapping.Mapping
	chunking dataset.Chunking
	// exact is the mapping without trimming or case folding, which do not excuse a value that the target alters.
	exact *mapping.Mapping

	differences *extsort.Sorter
	found       drift.Counts
	changedRows []int64
	partial     bool

	// writer is nil when there is nothing to write.
	writer dataset.Writer
	info   dataset.TableInfo
	// creates is set when the target is, or would be, created, and created once it has been.
	creates, created bool
	passes           map[dataset.Operation]*writePass
	// undo is nil when the run only appends.
	undo *undo.Script
	// linked has the table itself, and those whose writes may clear the way for its own.
	linked []*Table

	createTable, undoPath string
	warnings              []string
}

// NewTable touches no dataset.
func NewTable(env *resources.Set, plan Plan) *Table {
	t := &Table{
		plan:     plan,
		options:  plan.Options,
		env:      env.WithoutProgress(),
		meter:    env.Meter,
		chunking: plan.Chunking,
		creates:  plan.Schema.Absent == "target" && len(plan.Mapping.Columns) > 0,
		passes:   map[dataset.Operation]*writePass{},
	}
	t.setMapping(plan.Mapping)
	return t
}

// SetFindings gives the repair the rows to write.
func (t *Table) SetFindings(found Findings) {
	t.differences, t.found, t.changedRows = found.Differences, found.Counts, found.ChangedRows
	t.partial = found.Partial
	t.options.Delete = t.options.Delete && !found.Unfinished
}

func (t *Table) setMapping(columns *mapping.Mapping) { t.columns, t.exact = columns, columns.Exact() }

// plansOnly reports whether the target is left alone, as in a dry run or for a script.
func (t *Table) plansOnly() bool { return t.options.DryRun || t.options.Script != nil }

// total counts the rows that some operations have written, or planned, so far.
func (t *Table) total(operations dataset.Operation) (rows int64) {
	for operation, pass := range t.passes {
		if operations&operation != 0 {
			rows += pass.written
		}
	}
	return rows
}
