package postgres

import (
	"context"
	"fmt"

	"github.com/reconcile/reconcile/dialects/sqltable"
)

// numberingSequences is a query for the ids of the sequences that number column a of table c: that of an identity
// column, which a partition takes from its ancestor, and the one in a default that is nothing but a call to nextval.
const numberingSequences = `SELECT objid FROM pg_depend WHERE classid = 'pg_class'::regclass AND refclassid = classid
		AND deptype = 'i' AND (refobjid, refobjsubid) IN (SELECT attrelid, attnum FROM pg_attribute
			WHERE attname = a.attname
				AND attrelid IN (SELECT c.oid UNION SELECT relid FROM pg_partition_ancestors(c.oid)))
	UNION SELECT refobjid FROM pg_attrdef d JOIN pg_depend ON classid = 'pg_attrdef'::regclass AND objid = d.oid
	WHERE adrelid = c.oid AND adnum = attnum AND ` + defaultSQL + ` ~ '^nextval\([^()]*\)$'`

// findSequences keeps the planner from reading all of pg_sequence for each column. The function that serves the view
// pg_sequences costs half of what a query on the sequence does, but tells nothing of one that is yet to be called.
const findSequences = `SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off;
SET LOCAL enable_seqscan = off;
SELECT n AS "table", attname AS "column", seqrelid::bigint AS id, seqrelid::regclass::text AS name,
	seqincrement AS step, CASE WHEN seqincrement > 0 THEN seqmax ELSE seqmin END AS last,
	CASE WHEN has_sequence_privilege(seqrelid, 'SELECT, USAGE') THEN pg_sequence_last_value(seqrelid) END IS NOT NULL
		AS called,
	seqcycle AS cycles, NOT seqcycle AND CASE WHEN has_sequence_privilege(seqrelid, 'SELECT, USAGE') THEN
		pg_sequence_last_value(seqrelid)::numeric + seqincrement NOT BETWEEN seqmin AND seqmax END IS TRUE AS usedup,
	has_sequence_privilege(seqrelid, 'SELECT')
		AND (SELECT has_schema_privilege(relnamespace, 'USAGE') FROM pg_class WHERE oid = seqrelid) AS readable
	FROM %s JOIN pg_class c ON c.oid = given.id
	JOIN pg_attribute a ON attrelid = c.oid AND NOT attisdropped AND (atthasdef OR attidentity <> '')
		AND has_column_privilege(c.oid, attnum, 'SELECT'),
	LATERAL (` + numberingSequences + `) used (id) JOIN pg_sequence ON seqrelid = used.id`

func (dialect) MayHaveSequence(c *sqltable.Column) bool { return c.HasDefault && takesSequence(c) }

func takesSequence(c *sqltable.Column) bool { return c.Type.IntegerBits > 0 || c.Base == "numeric" }

func (dialect) Sequences(
	ctx context.Context, s *sqltable.Session, tables []*sqltable.Relation,
) (sequences []sqltable.ColumnSequence, err error) {
	var found []struct {
		sqltable.ColumnSequence
		ID               int64
		Called, Readable bool
	}
	err = s.Select(ctx, &found, fmt.Sprintf(findSequences, givenTables(tables)))
	for _, q := range found {
		if c := tables[q.Table].Column(q.Column); c == nil || !takesSequence(c) {
			continue
		}
		switch {
		case q.Cycles:
		case q.Called:
			q.Next = fmt.Sprintf("pg_sequence_last_value(%d) + (%d.0)", q.ID, q.Step)
		case q.Readable:
			q.Next = fmt.Sprintf("SELECT last_value + is_called::int * (%d.0) FROM %s", q.Step, q.Name)
		default:
			q.Unknown = "the account may not read it: GRANT SELECT ON SEQUENCE " + q.Name
		}
		sequences = append(sequences, q.ColumnSequence)
	}
	return sequences, err
}
