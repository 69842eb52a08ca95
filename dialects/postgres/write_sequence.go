package postgres

import (
	"fmt"

	"github.com/lib/pq"

	"github.com/reconcile/reconcile/dialects/sqltable"
)

// drawnGap is the widest gap that is closed by drawing numbers. Setting the
// sequence could move it back, if the application crossed the gap at that moment.
const drawnGap = 1000

// advanceSequence counts the steps from the last value up to the number to pass. A sequence that is yet to be called
// needs one draw more.
const advanceSequence = `SELECT count(CASE WHEN gap > %[1]d THEN setval(%[2]s, (last_value + steps * %[3]d)::bigint)
	ELSE nextval(%[2]s) END) AS advanced ` +
	`FROM (SELECT last_value, steps, steps + (NOT is_called)::int AS gap FROM %[4]s,
		floor(((%[5]d)::numeric(40, 20) - last_value) / %[3]d) steps) g, ` +
	`generate_series(1, CASE WHEN gap > %[1]d THEN 1 ELSE gap END)`

func (q sequence) sequence() sqltable.Sequence {
	sequence := sqltable.Sequence{
		Column: q.Column,
		Step:   q.Step,
		Min:    q.Min,
		Max:    q.Max,
		Advance: func(past int64) string {
			return fmt.Sprintf(advanceSequence, drawnGap, pq.QuoteLiteral(q.Name), q.Step, q.Name, past)
		},
	}
	if !q.Allowed {
		sequence.Denied = fmt.Errorf("the application's next insert could collide unless the sequence of %q is "+
			"moved on: GRANT SELECT, UPDATE ON SEQUENCE %s", q.Column, q.Name)
	}
	return sequence
}
