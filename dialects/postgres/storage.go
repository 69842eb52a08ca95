package postgres

import (
	"context"
	"fmt"
	"strings"

	"github.com/lib/pq"

	"github.com/reconcile/reconcile/dialects/sqltable"
)

// describeStorage lists the tables that hold the rows of a FROM item. They are those that its planning has locked, so
// the list is right for partitions, views and queries alike. The ids of users' tables start at 16384, and access
// method 2 is the heap. An account that was granted only some columns cannot read ctid.
const describeStorage = `SELECT c.oid::regclass::text AS name, c.relkind = 'p' AS partitioned,
	concat(c.oid, ':', pg_relation_filenode(c.oid)) AS file,
	coalesce(pg_relation_size(c.oid), 0) / current_setting('block_size')::int AS pages,
	c.relam = 2 AS heap, has_table_privilege(c.oid, 'SELECT') AND NOT c.relrowsecurity
		AND has_schema_privilege(c.relnamespace, 'USAGE') AS readable,
	has_table_privilege(c.oid, 'SELECT') OR NOT has_any_column_privilege(c.oid, 'SELECT') AS showsctid,
	current_setting('server_version_num')::int >= 140000 AS pageranges
	FROM pg_class c WHERE c.oid >= 16384 AND c.relkind IN ('r', 'm', 'p', 'f')
	AND c.oid IN (SELECT relation FROM pg_locks WHERE pid = pg_backend_pid())
	AND (SELECT 1 FROM %s LIMIT 0) IS NULL ORDER BY c.oid`

// Storage divides plain and partitioned tables. Pages can be read by range from PostgreSQL 14 on. Partitions are read
// by name only without the user's SQL, which could name the table. A filter also lets the server leave some out.
func (dialect) Storage(ctx context.Context, s *sqltable.Session, v *sqltable.View) (sqltable.Storage, error) {
	var tables []struct {
		Name, File                                         string
		Pages                                              int64
		Partitioned, Heap, Readable, PageRanges, ShowsCtid bool
	}
	if err := s.Select(ctx, &tables, fmt.Sprintf(describeStorage, v.From)); err != nil {
		return sqltable.Storage{}, err
	}
	var storage sqltable.Storage
	var files []string
	byPages, byName := !v.Relation.Derived && len(tables) > 0, !v.HasUserSQL()
	partitioned := false
	for _, t := range tables {
		files = append(files, t.File)
		byPages = byPages && t.ShowsCtid
		if t.Partitioned {
			partitioned = true
			continue
		}
		byPages, byName = byPages && t.Heap && t.PageRanges, byName && t.Heap && t.Readable
		storage.Pages = max(storage.Pages, t.Pages)
		storage.Partitions = append(storage.Partitions, sqltable.Partition{Name: t.Name, Pages: t.Pages})
	}
	storage.Version = strings.Join(files, " ")
	// An extension may keep the rows of an inheriting table elsewhere than in its pages.
	inherited := v.Relation.Only != "" && v.From != v.Relation.Only
	if !partitioned || !byName || v.Relation.Derived {
		storage.Partitions = nil
	}
	if byPages && !inherited {
		storage.InPages = inPages
	}
	return storage, nil
}

func inPages(from, to int64) string {
	condition := fmt.Sprintf("ctid >= '(%d,0)'", from)
	if to > 0 {
		condition += fmt.Sprintf(" AND ctid < '(%d,0)'", to)
	}
	return condition
}

func (dialect) FromPartitions(v *sqltable.View, names []string) string {
	if len(names) == 1 {
		return names[0]
	}
	selects := make([]string, len(names))
	for i, name := range names {
		selects[i] = "SELECT " + sqltable.Names(v.Columns) + " FROM " + name
	}
	return "(" + strings.Join(selects, " UNION ALL ") + ") partitions"
}

func (d dialect) SnapshotSQL() sqltable.SnapshotSQL {
	return sqltable.SnapshotSQL{
		Begin:  strings.Replace(d.Syntax().ReadTx.Begin, "READ COMMITTED", "REPEATABLE READ", 1),
		Export: "SELECT pg_export_snapshot()",
		Import: func(name string) string { return "SET TRANSACTION SNAPSHOT " + pq.QuoteLiteral(name) },
	}
}
