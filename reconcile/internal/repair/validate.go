package repair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
)

const needsKey = "there is no key to write by: name one with --key, or pass --no-key to append whole rows"

// hasSource reports whether there is a source to take rows from. A table that only the target has is left alone.
func (t *Table) hasSource() bool { return t.plan.Schema.Absent != "source" }

// Validate refuses, before any row is read, what the options and the schemas already rule out.
func (t *Table) Validate() error {
	if !t.hasSource() {
		return nil
	}
	options, to := t.options, t.columns.Sides[mapping.Target]
	// One table of a whole database that has no key is in the way only once it lacks rows.
	keyless := len(t.columns.Key) == 0 && len(t.columns.Columns) > 0 && !t.plan.OneOfMany
	switch _, writable := to.Dataset.(dataset.Writable); {
	case !writable:
		return fmt.Errorf("target: %s %w", to.Dataset, dataset.ErrNotWritable)
	case options.FailIfExists && to.Absent == nil:
		return fmt.Errorf("target: %s already exists, and if_exists is fail; use append to add rows to it", to.Dataset)
	case options.Script != nil && t.columns.HasMasks():
		return errors.New("an SQL script would show the masked values: drop the mask, or ignore those columns")
	case keyless && (options.Update || options.Delete):
		return t.env.Spelling.Errorf("update and delete need a key: name one with --key")
	case keyless && !options.NoKey:
		return t.env.Spelling.Errorf(needsKey)
	}
	return cmp.Or(t.validateParts(), t.validateReplica())
}

// validateParts refuses to take what a file of the source lacks for deleted rows, or for NULL.
func (t *Table) validateParts() error {
	source := t.columns.Sides[mapping.Source].Schema
	if t.options.Delete && source.EmptyPart != "" {
		return t.env.Spelling.Errorf("source: %s has 0 bytes, so its rows would seem to be deleted: "+
			"export it again, or remove it and lower --expect-matches", source.EmptyPart)
	}
	for i, c := range t.columns.Columns {
		at := c.Positions[mapping.Source]
		if at < 0 || source.Columns[at].LackedBy == "" {
			continue
		}
		switch part, inKey := source.Columns[at].LackedBy, slices.Contains(t.columns.Key, i); {
		case inKey && (t.options.Update || t.options.Delete):
			return fmt.Errorf("source: %s lacks the key's column %q, so its rows cannot be matched", part, c.Name)
		case t.options.Update:
			return t.env.Spelling.Errorf("source: %s lacks the column %q, so an update would write NULL over its "+
				"values: add the column to that file, or --ignore it", part, c.Name)
		}
	}
	return nil
}

// allowed returns the operations that the options and the key allow.
func (t *Table) allowed() dataset.Operation {
	operations := dataset.Insert
	if t.options.Update && len(t.columns.Key) > 0 {
		operations |= dataset.Update
	}
	if t.options.Delete && len(t.columns.Key) > 0 {
		operations |= dataset.Delete
	}
	return operations
}

// stoppedByColumns warns of columns that only the source has. Rows written without them would pass for whole.
func (t *Table) stoppedByColumns() bool {
	columns := t.plan.Schema.SourceOnly
	if len(columns) > 0 {
		warning := t.env.Spelling.Text(
			"nothing is written while the target lacks the source's %s: add, --map or --ignore each such column")
		t.warnings = append(t.warnings, fmt.Sprintf(warning, strings.Join(columns, ", ")))
	}
	return len(columns) > 0
}

// Probe tests, without writing, that the target would allow the writes. It needs no findings.
func (t *Table) Probe(ctx context.Context) error {
	if err := t.Validate(); err != nil || !t.hasSource() || t.stoppedByColumns() || len(t.columns.Columns) == 0 {
		return err
	}
	writes := dataset.WritePlan{Operations: t.allowed()}
	for i := range t.columns.Columns {
		writes.Updated = append(writes.Updated, i)
	}
	if t.creates {
		writes.NewTable = t.tableSpec(nil)
	}
	return t.open(ctx, writes)
}
