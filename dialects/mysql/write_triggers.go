package mysql

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/dataset"
)

// findTriggers notes the triggers that the intended writes would fire.
func findTriggers(
	ctx context.Context,
	s *sqltable.Session,
	r *sqltable.Relation,
	plan dataset.WritePlan,
	found *sqltable.Constraints,
) error {
	var triggers []struct{ Event, Body string }
	err := s.Select(ctx, &triggers,
		fmt.Sprintf(`SELECT event_manipulation AS event, IFNULL(action_statement, '') AS body
		FROM information_schema.triggers WHERE event_object_schema = %s AND event_object_table = %s`,
			quoteText(r.Schema), quoteText(r.Name)))
	kinds := map[string]dataset.Operation{"INSERT": dataset.Insert, "UPDATE": dataset.Update, "DELETE": dataset.Delete}
	for _, trigger := range triggers {
		if plan.Operations&kinds[trigger.Event] != 0 {
			found.Triggered, found.Triggers = true, found.Triggers+trigger.Body+"\n"
		}
	}
	// MariaDB lists a table's triggers to any account that may write to it. MySQL wants the TRIGGER privilege.
	if err != nil || len(triggers) > 0 || parseVersion(r.Version).mariaDB || plan.DryRun || plan.Script {
		return err
	}
	if err := s.Exec(ctx, "SET SESSION TRANSACTION READ WRITE"); err != nil {
		return err
	}
	found.Triggered = opensOtherTables(ctx, s, r, plan)
	return restore(ctx, s, repeatableRead+readOnly)
}

// opensOtherTables reports whether the intended writes may use more tables than their own. To plan
// a statement the server locks and unlocks every table that its triggers use, and counts that.
func opensOtherTables(ctx context.Context, s *sqltable.Session, r *sqltable.Relation, plan dataset.WritePlan) bool {
	own := func(statement string, uses int) bool {
		var before, after struct {
			Name  string `db:"Variable_name"`
			Calls int    `db:"Value"`
		}
		const status = "SHOW SESSION STATUS LIKE 'Handler_external_lock'"
		err := errors.Join(s.Conn.GetContext(ctx, &before, status), s.Exec(ctx, "EXPLAIN "+statement),
			s.Conn.GetContext(ctx, &after, status))
		return err == nil && after.Calls-before.Calls == 2*uses
	}
	for _, probe := range probes(r, plan) {
		if own(probe.statement, probe.uses) {
			continue
		}
		// The first try may also have read the data dictionary.
		if !own(probe.statement, probe.uses) {
			return true
		}
	}
	return false
}

// probe is a statement that is only explained, with the number of times that it uses its table.
type probe struct {
	statement string
	uses      int
}

// probes returns one for each kind of intended write, on a column that it sets.
func probes(r *sqltable.Relation, plan dataset.WritePlan) (all []probe) {
	var inserted, updated string
	for i, name := range plan.Selection.Columns {
		if c := r.Column(name); !c.Generated {
			inserted = c.Quoted
			if slices.Contains(plan.Updated, i) {
				updated = c.Quoted
			}
		}
	}
	if plan.Operations&dataset.Insert != 0 {
		all = append(all, probe{
			fmt.Sprintf("INSERT INTO %[1]s (%[2]s) SELECT %[2]s FROM %[1]s WHERE 1 = 0", r.From, inserted), 2,
		})
	}
	if plan.Operations&dataset.Update != 0 && updated != "" {
		all = append(all, probe{fmt.Sprintf("UPDATE %[1]s SET %[2]s = %[2]s", r.From, updated), 1})
	}
	if plan.Operations&dataset.Delete != 0 {
		all = append(all, probe{"DELETE FROM " + r.From, 1})
	}
	return all
}
