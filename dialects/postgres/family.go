package postgres

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/lib/pq"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/dataset"
)

// family starts a query for the ids of table c and of every table whose rows it shows: its partitions, or those that
// inherit from it.
const family = `WITH RECURSIVE family (id) AS (
	SELECT c.oid UNION SELECT inhrelid FROM pg_inherits JOIN family ON inhparent = id) `

// describeFamilies takes a list of tables' ids. A column may hold NULL whatever the table declares: one that inherits
// it may have dropped the constraint, be foreign, or not have validated it.
const describeFamilies = `SELECT c.oid::bigint AS id, c.relkind = 'p' AS partitioned,
	(` + family + `SELECT coalesce(json_agg(json_build_object('Name', m.relname,
			'Identity', ` + identityPrefix + ` || id,
			'Qualified', id::regclass::text, 'File', m.relfilenode::text)), '[]')
		FROM family JOIN pg_class m ON m.oid = id WHERE id <> c.oid) AS descendants,
	ARRAY(` + family + `SELECT DISTINCT attname FROM family JOIN pg_class m ON m.oid = id
		JOIN pg_attribute ON attrelid = id AND attnum > 0 WHERE NOT attnotnull OR m.relkind = 'f' OR EXISTS (
			SELECT FROM pg_constraint k WHERE k.conrelid = id AND k.contype = 'n' AND NOT k.convalidated)) AS nullable,
	sizes.* FROM pg_class c, LATERAL (` + family + `SELECT coalesce(sum(rows), 0)::bigint AS rows,
			coalesce(sum(rows * rowbytes) / nullif(sum(rows) FILTER (WHERE rowbytes > 0), 0), 0)::bigint AS rowbytes
		FROM family, LATERAL (SELECT ` + ownSize + ` FROM pg_class c WHERE c.oid = id AND c.relkind <> 'p') own) sizes
	WHERE c.oid = ANY ('{%s}')`

// addFamilies completes some relations, which are given by their ids, with what the tables below them add.
func addFamilies(ctx context.Context, s *sqltable.Session, parents map[int64]*sqltable.Relation) error {
	if len(parents) == 0 {
		return nil
	}
	var families []struct {
		ID, Rows, RowBytes int64
		Partitioned        bool
		Descendants        []byte
		Nullable           pq.StringArray
	}
	if err := s.Select(ctx, &families, fmt.Sprintf(describeFamilies, listIDs(maps.Keys(parents)))); err != nil {
		return err
	}
	for _, f := range families {
		relation := parents[f.ID]
		if err := setDescendants(relation, f.Descendants); err != nil {
			return err
		}
		if f.Partitioned {
			relation.Rows, relation.RowBytes = f.Rows, f.RowBytes
		} else if len(relation.Descendants) > 0 {
			relation.Only = "ONLY " + relation.From
		}
		for _, c := range relation.Columns {
			c.Nullable = c.Nullable || slices.Contains(f.Nullable, c.Name)
		}
	}
	return nil
}

// setDescendants reads the JSON list of a relation's partitions, or of the tables that inherit from it.
func setDescendants(relation *sqltable.Relation, list []byte) error {
	var descendants []struct {
		dataset.Descendant
		Qualified, File string
	}
	if err := json.Unmarshal(list, &descendants); err != nil || len(descendants) == 0 {
		return err
	}
	relation.PartGenerations = map[string]string{}
	for _, d := range descendants {
		relation.Descendants = append(relation.Descendants, d.Descendant)
		relation.PartGenerations[d.Qualified] = d.File
	}
	return nil
}
