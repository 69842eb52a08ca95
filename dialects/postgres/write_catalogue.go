package postgres

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/lib/pq"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/dataset"
)

// defaultSQL is the text of a column's default. Only a generated column's can name other columns. Given the table,
// the server lists all of those anew for each call, which takes half a minute for 1,500 defaults.
const defaultSQL = "pg_get_expr(adbin, CASE attgenerated WHEN '' THEN 0::oid ELSE adrelid END)"

// inspectTable takes the table together with its family, since a write reaches their rows too. It leaves out a foreign
// key from a table that the account may not read, provided that the server would refuse rather than cascade. A
// trigger's type has a bit for each event: 4 for insert, 8 for delete, 16 for update.
const inspectTable = `WITH names AS NOT MATERIALIZED (
	SELECT c.oid, '"' || replace(nspname, '"', '""') || '"."' || replace(relname, '"', '""') || '"' AS name
	FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace)
SELECT json_build_object('Table', c.relkind IN ('r', 'p'),
	'Parts', (SELECT json_agg(json_build_object('Name', k.oid::text,
			'Child', (SELECT name FROM names WHERE oid = CASE WHEN conrelid = ANY (partitions) THEN c.oid
				ELSE conrelid END),
			'Parent', (SELECT name FROM names WHERE oid = CASE WHEN confrelid = ANY (members) THEN c.oid
				ELSE confrelid END),
			'Member', (SELECT name FROM names WHERE oid = confrelid AND confrelid = ANY (members)
				AND confrelid <> c.oid),
			'Root', (SELECT name FROM names WHERE oid = pg_partition_root(confrelid) AND oid <> confrelid
				AND NOT confrelid = ANY (members)),
			'ChildOnly', (SELECT relkind = 'r' AND NOT relispartition FROM pg_class WHERE oid = conrelid),
			'ParentOnly', (SELECT relkind = 'r' AND NOT relispartition FROM pg_class
				WHERE oid = confrelid AND (oid = c.oid OR NOT oid = ANY (members))),
			'Refers', (SELECT attname FROM pg_attribute WHERE attrelid = conrelid AND attnum = conkey[p]),
			'Referred', (SELECT attname FROM pg_attribute WHERE attrelid = confrelid AND attnum = confkey[p]))
				ORDER BY k.oid, p)
		FROM pg_constraint k, generate_subscripts(conkey, 1) p
		WHERE contype = 'f' AND (conrelid = c.oid OR confrelid = ANY (members))
			AND NOT EXISTS (SELECT FROM pg_constraint whole
				WHERE whole.oid = k.conparentid AND (whole.conrelid = c.oid OR whole.confrelid = ANY (members)))
			AND (confdeltype NOT IN ('a', 'r') OR confupdtype NOT IN ('a', 'r') OR has_table_privilege(conrelid,
				'SELECT'))),
	'PartitionKey', (SELECT string_agg(pg_get_partkeydef(id), ' ') FROM unnest(members) id),
	'Checks', (SELECT json_agg(json_build_object('Name', conname, 'Condition', pg_get_expr(conbin, conrelid),
			'Columns', (SELECT json_agg(attname) FROM pg_attribute WHERE attrelid = conrelid
				AND attnum = ANY (conkey))))
		FROM pg_constraint WHERE conrelid = c.oid AND contype = 'c' AND 0 < ALL (conkey)
			AND to_jsonb(pg_constraint) -> 'conenforced' IS DISTINCT FROM 'false'),
	'Defaults', (SELECT json_object_agg(attname, coalesce(` + defaultSQL + `, t.typdefault, 'NULL'))
		FROM pg_attribute JOIN pg_type t ON t.oid = atttypid LEFT JOIN pg_attrdef ON adrelid = attrelid
			AND adnum = attnum
		WHERE attrelid = c.oid AND attnum > 0 AND attgenerated = '' AND attidentity = ''
			AND coalesce(` + defaultSQL + `, '') !~ 'nextval'),
	'Expressions', (SELECT json_object_agg(attname, pg_get_expr(adbin, adrelid))
		FROM pg_attribute JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum WHERE attrelid = ANY (members)
			AND attgenerated <> ''),
	'Triggers', (SELECT string_agg(DISTINCT code, ' ') FROM (
		SELECT prosrc FROM pg_trigger JOIN pg_proc f ON f.oid = tgfoid
		WHERE tgrelid = ANY (members) AND NOT tgisinternal AND tgenabled <> 'D' AND (tgtype & %[2]d <> 0
			OR tgrelid <> c.oid)
		UNION ALL SELECT pg_get_ruledef(oid) FROM pg_rewrite WHERE ev_class = c.oid
		UNION ALL SELECT prosrc FROM pg_depend d JOIN pg_proc f ON f.oid = d.refobjid
			AND d.refclassid = 'pg_proc'::regclass
		WHERE provolatile = 'v' AND probin IS NULL AND (d.classid, d.objid) IN (
			SELECT tableoid, oid FROM pg_attrdef WHERE adrelid = c.oid
			UNION ALL SELECT tableoid, oid FROM pg_constraint WHERE conrelid = c.oid)) user_code (code)),
	'Sequences', (SELECT json_agg(json_build_object('Column', attname, 'Name', (SELECT name FROM names
		WHERE oid = seqrelid),
			'Step', seqincrement, 'Min', seqmin, 'Max', seqmax,
			'Allowed', has_sequence_privilege(seqrelid, 'UPDATE') AND has_sequence_privilege(seqrelid, 'SELECT')))
		FROM pg_attribute a, LATERAL (` + numberingSequences + `) used (id)
		JOIN pg_sequence ON seqrelid = used.id WHERE attrelid = c.oid AND NOT attisdropped))
FROM pg_class c, LATERAL (` + family + `SELECT array_agg(id) AS members,
	array_agg(id) FILTER (WHERE c.relkind = 'p') AS partitions FROM family WHERE id = c.oid OR c.relkind = 'p'
		OR %[3]t) f
WHERE c.oid = %[1]s::regclass`

// keyPart is a part of a foreign key. Where the key refers to a member of the table's family, Parent is the table.
type keyPart struct {
	sqltable.KeyPart
	// Member is that member, and Root the partitioned table of which some other Parent is a partition.
	Member, Root string
}

type sequence struct {
	Column, Name   string
	Step, Min, Max int64
	Allowed        bool
}

func (dialect) Inspect(
	ctx context.Context,
	s *sqltable.Session,
	r *sqltable.Relation,
	plan dataset.WritePlan,
) (*sqltable.Constraints, error) {
	events := 0
	for kind, bit := range map[dataset.Operation]int{dataset.Insert: 4, dataset.Delete: 8, dataset.Update: 16} {
		if plan.Operations&kind != 0 {
			events |= bit
		}
	}
	var documents [][]byte
	table := pq.QuoteLiteral(r.From)
	err := s.Select(ctx, &documents, fmt.Sprintf(inspectTable, table, events, !plan.Selection.OwnRows))
	if err != nil {
		return nil, err
	}
	var found struct {
		Table                 bool
		Parts                 []keyPart
		PartitionKey          string
		Checks                []sqltable.Check
		Defaults, Expressions map[string]string
		Triggers              *string
		Sequences             []sequence
	}
	if err := json.Unmarshal(documents[0], &found); err != nil {
		return nil, err
	}
	if !found.Table {
		return nil, errors.New(
			"it is a view or a foreign table, whose writes cannot be checked: name the table behind it")
	}
	constraints := &sqltable.Constraints{
		Checks:      found.Checks,
		Defaults:    found.Defaults,
		Expressions: found.Expressions,
		InChild:     "tableoid <> " + table + "::regclass",
	}
	if found.Triggers != nil {
		constraints.Triggered, constraints.Triggers = true, *found.Triggers
	}
	link(constraints, r, found.Parts, found.PartitionKey)
	for _, q := range found.Sequences {
		if takesSequence(r.Column(q.Column)) {
			constraints.Sequences = append(constraints.Sequences, q.sequence())
		}
	}
	return constraints, nil
}

// link adds the foreign keys.
// An update that moves a row to another partition is a delete to a key that refers to the old one.
func link(constraints *sqltable.Constraints, r *sqltable.Relation, found []keyPart, partitionKey string) {
	var parts []sqltable.KeyPart
	for _, part := range found {
		if part.Root != "" {
			constraints.Roots = append(constraints.Roots, part.Root)
		}
		if part.Member != "" {
			member := pq.QuoteLiteral(part.Member) + "::regclass"
			part.Partition = fmt.Sprintf("tableoid IN (SELECT %[1]s UNION SELECT relid FROM pg_partition_tree(%[1]s))",
				member)
			part.PartitionKey = partitionKey
		}
		switch {
		case part.Member == "" || r.Column(part.Referred) != nil:
			parts = append(parts, part.KeyPart)
		case constraints.Expressions[part.Referred] != "":
			constraints.UnknownChildren = fmt.Errorf(
				"a write could cascade through the generated column %q of %s: sync that table, or the whole database",
				part.Referred, part.Member)
		}
	}
	constraints.Link(r.From, parts)
}
