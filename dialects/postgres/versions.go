package postgres

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lib/pq"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// selectMark takes the table's name as a literal.
//
// The mark is the oldest transaction that is open, since every row that is not yet visible has that xmin or a later
// one. A restore or a crash can take commits back and hand their ids out again. The one shows in the server's start
// time, and the other in the statistics that it resets. Values also change without a new version when a column is
// added with a default, and when a partition is attached.
const selectMark = `WITH RECURSIVE parts (id, attached) AS (
		SELECT %[1]s::regclass::oid, ''
		UNION ALL SELECT inhrelid, attached || ':' || i.xmin FROM parts JOIN pg_inherits i ON inhparent = id)
	SELECT txid_snapshot_xmin(snapshot)::text AS start, txid_snapshot_xmax(snapshot)::text AS position,
		concat_ws(' ', pg_postmaster_start_time(), pg_is_in_recovery(),
			(SELECT oid FROM pg_database WHERE datname = current_database()),
			(SELECT stats_reset FROM pg_stat_archiver)) AS server,
		encode(sha256(textsend(concat_ws(' ', %[1]s::regclass::oid, pg_relation_filenode(%[1]s::regclass),
			(SELECT string_agg(attnum || ':' || xmin, ',' ORDER BY attnum) FROM pg_attribute
				WHERE attrelid = %[1]s::regclass AND attnum > 0),
			(SELECT string_agg(xmin::text, ',' ORDER BY adnum) FROM pg_attrdef WHERE adrelid = %[1]s::regclass)
			))), 'hex') AS definition,
		(SELECT array_agg(id || ':' || relfilenode || attached) FROM parts JOIN pg_class c ON c.oid = id) AS parts,
		CASE WHEN EXISTS (SELECT FROM parts JOIN pg_class c ON c.oid = id WHERE relkind NOT IN ('r', 'p'))
				THEN 'only plain and partitioned tables have row versions'
			WHEN NOT has_table_privilege(%[1]s::regclass, 'SELECT')
				THEN 'the account may read only some of its columns, and row versions need SELECT on the table'
			WHEN (SELECT relrowsecurity FROM pg_class WHERE oid = %[1]s::regclass)
				THEN 'row security can show and hide rows without a new version'
			ELSE '' END AS untracked
	FROM txid_current_snapshot() snapshot`

// selectTypesMark takes the table's name as a literal. Of its columns' types, and those within them, it hashes the
// enums' labels, which can be renamed, and reports any other type whose values change with the catalogue.
const selectTypesMark = `WITH RECURSIVE types (id) AS (
		SELECT atttypid FROM pg_attribute WHERE attrelid = %s::regclass AND attnum > 0
		UNION SELECT inner_type FROM types JOIN pg_type t ON t.oid = id LEFT JOIN pg_range ON rngtypid = id
			OR to_jsonb(pg_range) ->> 'rngmultitypid' = id::text,
			unnest(ARRAY[typbasetype, typelem, rngsubtype]) inner_type WHERE inner_type <> 0)
	SELECT (SELECT coalesce(encode(sha256(textsend(string_agg(oid || ':' || xmin, ',' ORDER BY oid))), 'hex'), '')
			FROM pg_enum WHERE enumtypid IN (SELECT id FROM types)) AS labels,
		EXISTS (SELECT FROM types JOIN pg_type t ON t.oid = id WHERE typtype = 'c'
			OR typnamespace = 'pg_catalog'::regnamespace AND typname ~ '^(reg|aclitem)') AS untracked`

// markTypes returns the part of a mark's definition that stands for the types of a relation's columns.
func markTypes(ctx context.Context, s *sqltable.Session, relation *sqltable.Relation) (string, error) {
	mayChange := func(c *sqltable.Column) bool {
		return c.Base == "enum" || c.Type.Kind == value.Array || c.Type.Kind == value.Other
	}
	if !slices.ContainsFunc(relation.Columns, mayChange) {
		return "", nil
	}
	var found []struct {
		Labels    string
		Untracked bool
	}
	if err := s.Select(ctx, &found, fmt.Sprintf(selectTypesMark, pq.QuoteLiteral(relation.From))); err != nil {
		return "", err
	}
	if found[0].Untracked {
		return "", dataset.Untracked(
			"a column is of a composite or an object identifier type, whose values change with the catalogue")
	}
	return found[0].Labels, nil
}

// MarkVersions gives as the mark's position the next transaction id, with its epoch.
func (dialect) MarkVersions(
	ctx context.Context, s *sqltable.Session, relation *sqltable.Relation,
) (dataset.Mark, error) {
	var found []struct {
		Start, Position, Server, Definition, Untracked string
		Parts                                          pq.StringArray
	}
	if err := s.Select(ctx, &found, fmt.Sprintf(selectMark, pq.QuoteLiteral(relation.From))); err != nil {
		return dataset.Mark{}, err
	}
	m := found[0]
	if m.Untracked != "" {
		return dataset.Mark{}, dataset.Untracked(m.Untracked)
	}
	types, err := markTypes(ctx, s, relation)
	if err != nil {
		return dataset.Mark{}, err
	}
	return dataset.Mark{
		Start: m.Start, Position: m.Position, Server: m.Server, Definition: m.Definition + types, Parts: m.Parts,
	}, nil
}

// NewerThan compares ages, since xmin has 32 bits and no epoch. A frozen row keeps its xmin, so it may seem new again
// after a wraparound, which costs only a lookup. Every row of a partition that is new counts as changed.
func (dialect) NewerThan(from, to dataset.Mark) (string, error) {
	// Ages are reliable up to 2^31. The margin is for the transactions that begin during the run.
	const maxDistance, firstNormalID = 1 << 30, 3
	start, _ := strconv.ParseInt(from.Start, 10, 64)
	before, _ := strconv.ParseInt(from.Position, 10, 64)
	now, _ := strconv.ParseInt(to.Position, 10, 64)
	if now < before || now-start > maxDistance {
		return "", dataset.Untracked("its transaction ids have moved too far since the last run")
	}
	// A row is visible only if its transaction began before the statement, so an age below 0 is that of an old row.
	condition := fmt.Sprintf("age(xmin) <= (SELECT age('%d'::xid)) AND age(xmin) >= 0",
		max(uint32(start), firstNormalID))
	var attached []string
	for _, part := range to.Parts {
		if !slices.Contains(from.Parts, part) {
			id, _, _ := strings.Cut(part, ":")
			attached = append(attached, id)
		}
	}
	if attached != nil {
		condition += " OR tableoid IN (" + strings.Join(attached, ", ") + ")"
	}
	return "(" + condition + ")", nil
}

func (dialect) VersionColumns() []string { return []string{"xmin", "tableoid"} }

// CountAndSelect fetches the rows that meet the condition by ctid, which needs no index. A ctid is not unique among
// partitions, so there it fetches them by key.
func (dialect) CountAndSelect(v *sqltable.View, columns []*sqltable.Column, from, where, condition string) string {
	locator, locatorType := "ctid", "tid"
	if len(v.Relation.Descendants) > 0 {
		locator, locatorType = v.Key[0].Quoted, "int8"
	}
	// The names hold a space, so as not to be taken for the table's.
	return fmt.Sprintf(`WITH "first pass" ("all rows", "found rows") AS (
			SELECT count(*), array_agg(%[1]s) FILTER (WHERE %[3]s) FROM %[4]s%[5]s)
		SELECT "all rows"%[6]s FROM "first pass"
		UNION ALL SELECT NULL, %[7]s FROM %[4]s WHERE %[1]s = ANY ((SELECT "found rows" FROM "first pass")::%[2]s[])`,
		locator, locatorType, condition, from, where, strings.Repeat(", NULL", len(columns)), sqltable.Reads(columns))
}
