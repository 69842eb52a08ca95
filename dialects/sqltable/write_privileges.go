package sqltable

import (
	"context"
	"fmt"
	"slices"

	"github.com/reconcile/reconcile/reconcile/dataset"
)

// CheckPrivileges has the server plan each kind of statement, which it does only for an account that may run it.
func (w *writer) CheckPrivileges(ctx context.Context) error {
	if w.definition != "" {
		return w.table.wrap(w.dialect.MayCreate(ctx, w.table.db, w.table.schema, "CREATE TABLE "+w.definition))
	}
	var statements []string
	from, never := w.view.Relation.From, " WHERE 1 = 0"
	if w.plan.Operations&dataset.Insert != 0 {
		columns := writable(w.view.Columns)
		statements = append(statements, w.insertHead(columns)+" SELECT "+Names(columns)+" FROM "+from+never)
	}
	if w.plan.Operations&dataset.Delete != 0 {
		statements = append(statements, "DELETE FROM "+from+never)
	}
	if w.plan.Operations&(dataset.Update|dataset.Delete) != 0 {
		statements = append(statements, "SELECT "+Names(w.columns)+" FROM "+from+never+" "+w.syntax.RowLock)
	}
	updated := w.updated()
	for _, sequence := range w.Sequences {
		c := w.view.Relation.Column(sequence.Column)
		if sequence.Denied != nil && w.moves(sequence) {
			return w.table.wrap(sequence.Denied)
		}
		// An identity column cannot even be set to itself.
		updated = slices.DeleteFunc(updated, func(other *Column) bool { return other == c })
	}
	if len(updated) > 0 {
		statements = append(statements, w.syntax.Update+" "+from+" SET "+List(updated, keepValue)+never)
	}
	return w.table.wrap(w.transaction(ctx, 0, func(s *Session) error {
		for _, statement := range statements {
			if err := s.Exec(ctx, "EXPLAIN "+statement); err != nil {
				return fmt.Errorf("test the right to write: %w", err)
			}
		}
		return nil
	}))
}
