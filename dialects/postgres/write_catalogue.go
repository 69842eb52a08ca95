package postgres

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/lib/pq"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile"
)

// inspectTable leaves out a foreign key from a table that the account may not
// read, provided that the server would refuse rather than cascade.
const inspectTable = `WITH names AS NOT MATERIALIZED (
	SELECT c.oid, '"' || replace(nspname, '"', '""') || '"."' || replace(relname, '"', '""') || '"' AS name
	FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace)
SELECT json_build_object('Table', t.relkind IN ('r', 'p'), 'Inherited', t.relkind = 'r' AND t.relhassubclass,
	'Parts', (SELECT json_agg(json_build_object('Name', k.oid::text,
			'Child', (SELECT name FROM names WHERE oid = conrelid), 'Parent', (SELECT name FROM names WHERE oid = confrelid),
			'Refers', (SELECT attname FROM pg_attribute WHERE attrelid = conrelid AND attnum = conkey[p]),
			'Referred', (SELECT attname FROM pg_attribute WHERE attrelid = confrelid AND attnum = confkey[p])) ORDER BY k.oid, p)
		FROM pg_constraint k, generate_subscripts(conkey, 1) p
		WHERE contype = 'f' AND t.oid IN (conrelid, confrelid)
			AND NOT EXISTS (SELECT FROM pg_constraint whole WHERE whole.oid = k.conparentid AND t.oid IN (whole.conrelid, whole.confrelid))
			AND (confdeltype NOT IN ('a', 'r') OR confupdtype NOT IN ('a', 'r') OR has_table_privilege(conrelid, 'SELECT'))),
	'Checks', (SELECT json_agg(json_build_object('Name', conname, 'Condition', pg_get_expr(conbin, conrelid),
			'Columns', (SELECT json_agg(attname) FROM pg_attribute WHERE attrelid = conrelid AND attnum = ANY (conkey))))
		FROM pg_constraint WHERE conrelid = t.oid AND contype = 'c' AND 0 < ALL (conkey)
			AND to_jsonb(pg_constraint) -> 'conenforced' IS DISTINCT FROM 'false'),
	'Sequences', (SELECT json_agg(json_build_object('Column', attname, 'Name', (SELECT name FROM names WHERE oid = seqrelid),
			'Step', seqincrement, 'Least', seqmin, 'Most', seqmax,
			'Allowed', has_sequence_privilege(seqrelid, 'UPDATE') AND has_sequence_privilege(seqrelid, 'SELECT')))
		FROM pg_attribute a, LATERAL (
			SELECT objid FROM pg_depend WHERE classid = 'pg_class'::regclass AND refclassid = classid
				AND refobjid = t.oid AND refobjsubid = attnum AND deptype = 'i'
			UNION SELECT refobjid FROM pg_attrdef d JOIN pg_depend ON classid = 'pg_attrdef'::regclass AND objid = d.oid
			WHERE adrelid = t.oid AND adnum = attnum AND pg_get_expr(adbin, adrelid) ~ '^nextval\([^()]*\)$') used (id)
		JOIN pg_sequence ON seqrelid = used.id WHERE attrelid = t.oid AND NOT attisdropped))
FROM pg_class t WHERE t.oid = %s::regclass`

type sequence struct {
	Column, Name      string
	Step, Least, Most int64
	Allowed           bool
}

func (dialect) Inspect(ctx context.Context, s *sqltable.Session, r *sqltable.Relation, _ reconcile.Drift) (*sqltable.Constraints, error) {
	var documents [][]byte
	if err := s.Select(ctx, &documents, fmt.Sprintf(inspectTable, pq.QuoteLiteral(r.From))); err != nil {
		return nil, err
	}
	var found struct {
		Table, Inherited bool
		Parts            []sqltable.KeyPart
		Checks           []sqltable.Check
		Sequences        []sequence
	}
	if err := json.Unmarshal(documents[0], &found); err != nil {
		return nil, err
	}
	if !found.Table {
		return nil, errors.New("it is a view or a foreign table, whose writes cannot be checked: name the table behind it")
	}
	constraints := &sqltable.Constraints{Checks: found.Checks, Inherited: found.Inherited}
	constraints.Link(r.From, found.Parts)
	for _, q := range found.Sequences {
		if c := r.Column(q.Column); c.Type.IntegerBits > 0 || c.Base == "numeric" {
			constraints.Counters = append(constraints.Counters, q.counter(r.From, c))
		}
	}
	return constraints, nil
}

// drawnGap is the widest gap that is closed by drawing numbers. Setting the
// sequence could move it back, if the application crossed the gap at that moment.
const drawnGap = 1000

func (q sequence) counter(from string, c *sqltable.Column) sqltable.Counter {
	furthest := "max"
	if q.Step < 0 {
		furthest = "min"
	}
	counter := sqltable.Counter{Column: q.Column, Advance: []string{fmt.Sprintf(
		`SELECT count(CASE WHEN gap > %[1]d THEN setval(%[2]s, id::bigint) ELSE nextval(%[2]s) END) AS advanced `+
			`FROM (SELECT id, floor((id::numeric - last_value) / %[3]d) + (NOT is_called)::int AS gap FROM %[4]s, `+
			`(SELECT %[5]s(%[6]s) AS id FROM %[7]s WHERE %[6]s BETWEEN %[8]d AND %[9]d) ids) g, `+
			`generate_series(1, CASE WHEN gap > %[1]d THEN 1 ELSE gap END)`,
		drawnGap, pq.QuoteLiteral(q.Name), q.Step, q.Name, furthest, c.Quoted, from, q.Least, q.Most)}}
	if !q.Allowed {
		counter.Denied = fmt.Errorf("the application's next insert could collide unless the sequence of %q is moved on: GRANT SELECT, UPDATE ON SEQUENCE %s", q.Column, q.Name)
	}
	return counter
}
