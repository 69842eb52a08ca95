package sqlite

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// checkSchema allows the one schema that a file has.
func checkSchema(schema string) error {
	if schema != "" && !strings.EqualFold(schema, "main") {
		return fmt.Errorf("an SQLite file has no schema %q", schema)
	}
	return nil
}

func (dialect) Tables(ctx context.Context, s *sqltable.Session, schema string) (names []string, err error) {
	if err := checkSchema(schema); err != nil {
		return nil, err
	}
	objects, err := readSchema(ctx, s)
	for _, o := range objects {
		if o.listed() {
			names = append(names, o.Name)
		}
	}
	return names, err
}

// field is a column as the catalogue has it.
type field struct {
	Name, Native                  string
	Required, Defaulted, Computed bool
	// Part is the column's place in the primary key, counted from 1.
	Part int
}

// Describe leaves out of a whole file's description the tables that cannot be described. Each then fails alone,
// when it is asked for by name.
func (d dialect) Describe(ctx context.Context, s *sqltable.Session, schema, name string) ([]*sqltable.Relation, error) {
	if err := checkSchema(schema); err != nil {
		return nil, err
	}
	objects, err := readSchema(ctx, s)
	if err != nil {
		return nil, err
	}
	file, err := fileIdentity(d.path)
	if err != nil {
		return nil, err
	}
	var relations []*sqltable.Relation
	for _, o := range objects {
		if name == "" && !o.listed() || name != "" && foldName(o.Name) != foldName(name) {
			continue
		}
		relation := &sqltable.Relation{
			Name:     o.Name,
			From:     d.Quote(o.Name),
			Identity: engine + " " + file + "#" + o.Name,
		}
		err := d.fill(ctx, s, o, relation)
		switch {
		case err == nil:
			relations = append(relations, relation)
		case name != "":
			return nil, err
		}
	}
	return relations, nil
}

// fill adds a table's columns, indexes and estimated size to its relation.
func (d dialect) fill(ctx context.Context, s *sqltable.Session, o *object, relation *sqltable.Relation) error {
	if err := o.unreadable(); err != nil {
		return err
	}
	relation.Unwritable, relation.PlainWrites = o.unwritable(), o.needsPlainWrites()
	relation.NoStructure = o.Type != "table" || o.virtual != nil
	name := sqltable.QuoteWith("'", relation.Name)
	var fields []field
	err := s.Select(ctx, &fields, `SELECT name, type AS native, "notnull" AS required,
		dflt_value IS NOT NULL AS defaulted, hidden > 1 AS computed, pk AS part
		FROM pragma_table_xinfo(`+name+`) WHERE hidden <> 1 ORDER BY cid`)
	if err != nil {
		return err
	}
	if o.virtual != nil {
		d.fillVirtual(o, fields, relation)
		return nil
	}
	// No pragma gives a column's collation, and the default one compares the bytes of the file's encoding.
	byCodePoints := o.Type == "table" && o.Encoding == "UTF-8" && !slices.Contains(words(o.SQL), "collate")
	for _, f := range fields {
		c := d.column(f)
		c.TextByCodePoints = byCodePoints && c.Type.Kind == value.Text
		relation.Columns = append(relation.Columns, c)
	}
	if o.Type == "table" {
		if relation.RowBytes, err = largeRowBytes(ctx, s, relation); err != nil {
			return err
		}
	}
	indexedKey, err := addIndexes(ctx, s, relation)
	key := slices.IndexFunc(fields, func(f field) bool { return f.Part > 0 })
	if err != nil || key < 0 || indexedKey {
		return err
	}
	// A primary key with no index is the rowid.
	rowid := relation.Columns[key]
	setRowid(relation, rowid, true)
	var span []sql.NullFloat64
	const selectSpan = "SELECT (SELECT max(%[1]s) FROM %[2]s) - (SELECT min(%[1]s) FROM %[2]s) + 1.0"
	err = s.Select(ctx, &span, fmt.Sprintf(selectSpan, rowid.Quoted, relation.From))
	// The span of the ids is the only estimate that costs nothing. A huge one says only that they are sparse.
	if err == nil && span[0].Float64 < 1e9 {
		relation.Rows = int64(span[0].Float64)
	}
	return err
}

// largeRowBytes returns the size of the first row's values that are past [sqltable.LargeBytes]. One row is no
// estimate for small ones, but it warns of rows that must be read one at a time. The values themselves are not read.
func largeRowBytes(ctx context.Context, s *sqltable.Session, relation *sqltable.Relation) (size int64, err error) {
	stored := slices.DeleteFunc(slices.Clone(relation.Columns), func(c *sqltable.Column) bool { return c.Generated })
	lengths := sqltable.List(stored, func(c *sqltable.Column) string { return "octet_length(" + c.Quoted + ")" })
	rows, err := s.Conn.QueryContext(ctx, "SELECT "+lengths+" FROM "+relation.From+" LIMIT 1")
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	if !rows.Next() {
		return 0, rows.Err()
	}
	row, err := sqlx.SliceScan(rows)
	for _, cell := range row {
		if length, _ := cell.(int64); length > sqltable.LargeBytes {
			size += length
		}
	}
	return size, err
}

// setRowid makes a column the primary key: always an integer, never NULL, and numbered if left out.
func setRowid(relation *sqltable.Relation, rowid *sqltable.Column, ordered bool) {
	rowid.Nullable, rowid.HasDefault = false, true
	primary := dataset.Index{Columns: []string{rowid.Name}, Unique: true, Primary: true}
	relation.Indexes = slices.Insert(relation.Indexes, 0, sqltable.Index{Index: primary, Ordered: ordered})
}

// addIndexes reports whether one of the indexes is the primary key's.
func addIndexes(ctx context.Context, s *sqltable.Session, relation *sqltable.Relation) (indexedKey bool, err error) {
	var parts []struct {
		Name, Part        string
		IsUnique, Primary bool
	}
	err = s.Select(ctx, &parts, `SELECT i.name, c.name AS part, i."unique" AS isunique, i.origin = 'pk' AS "primary"
		FROM pragma_index_list(`+sqltable.QuoteWith("'", relation.Name)+`) i, pragma_index_info(i.name) c
		WHERE NOT i.partial AND NOT EXISTS (SELECT 1 FROM pragma_index_info(i.name) WHERE name IS NULL)
		ORDER BY i.origin <> 'pk', i.name, c.seqno`)
	for _, part := range parts {
		last := len(relation.Indexes) - 1
		if last < 0 || relation.Indexes[last].Name != part.Name {
			relation.Indexes = append(relation.Indexes, sqltable.Index{Name: part.Name, Ordered: true})
		}
		index := &relation.Indexes[len(relation.Indexes)-1]
		index.Columns, index.Unique, index.Primary = append(index.Columns, part.Part), part.IsUnique, part.Primary
	}
	return len(parts) > 0 && parts[0].Primary, err
}

func (d dialect) DescribeQuery(ctx context.Context, s *sqltable.Session, from string) ([]*sqltable.Column, error) {
	types, err := s.ColumnTypes(ctx, from)
	columns := make([]*sqltable.Column, len(types))
	for i, t := range types {
		columns[i] = d.column(field{Name: t.Name(), Native: t.DatabaseTypeName()})
	}
	return columns, err
}
