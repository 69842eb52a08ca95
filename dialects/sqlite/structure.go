package sqlite

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/sqltext"
	"github.com/reconcile/reconcile/reconcile/value"
)

var _ sqltable.StructureDialect = dialect{}

// integerBits has the widths that the names of integer types have in other engines. Any other is taken for 32 bits.
var integerBits = map[string]int{"tinyint": 8, "smallint": 16, "int2": 16, "mediumint": 24, "bigint": 64, "int8": 64}

// Capacity takes a declaration to mean what it would elsewhere, although SQLite enforces none of it.
func (dialect) Capacity(c *sqltable.Column) dataset.Capacity {
	capacity := dataset.Capacity{Declared: c.Type}
	declaration := quoting.Parse(c.Base)
	arguments, _ := declaration.FirstParentheses()
	var sizes [2]int
	for i, text := range arguments.Texts() {
		sizes[min(i, 1)], _ = strconv.Atoi(text) // What is no number sets no limit.
	}
	switch t := &capacity.Declared; {
	case t.IntegerBits > 0:
		t.IntegerBits = cmp.Or(integerBits[declaration.At(0).Text], 32)
		if strings.Contains(c.Base, "big") {
			t.IntegerBits = 64
		}
	case t.Kind == value.Number:
		t.Precision, t.Scale = sizes[0], sizes[1]
		if !strings.Contains(c.Base, "text") {
			capacity.Digits = floatDigits
		}
	case t.Kind == value.Text, t.Kind == value.Binary:
		t.Length = int64(sizes[0])
	case t.Scale > 0:
		t.Scale = sizes[0]
	}
	return capacity
}

// The driver would take a text that looks like a time for one, unless it comes from an expression.
const (
	selectDefinitions = `SELECT name || '' AS name, sql FROM sqlite_schema
		WHERE sql IS NOT NULL AND type IN ('table', 'index')`
	selectColumns = `SELECT name, "notnull" OR pk > 0 AS required, coalesce(dflt_value, '') AS declared,
		hidden > 1 AS computed FROM pragma_table_xinfo(%s) ORDER BY cid`
	selectIndexParts = `SELECT i.name, i."unique" AS isunique, i.origin = 'pk' AS "primary",
		coalesce(c.name, '') AS part, c."desc" AS descending, upper(c.coll) AS collation
		FROM pragma_index_list(%s) i, pragma_index_xinfo(i.name) c WHERE c.key ORDER BY i.seq DESC, c.seqno`
	// A key that names no columns refers to the primary key. Its parent need not exist.
	selectKeyParts = `SELECT k.seq, k."from" AS refers, k.on_delete AS ondelete, k.on_update AS onupdate,
		coalesce((SELECT name || '' FROM sqlite_schema WHERE type = 'table' AND name = k."table" COLLATE NOCASE),
			k."table") AS parent,
		coalesce(k."to", (SELECT name FROM pragma_table_info(k."table") WHERE pk = k.seq + 1), '') AS referred
		FROM pragma_foreign_key_list(%s) k ORDER BY k.id DESC, k.seq`
)

// Structures asks the pragmas, and reads the statements in sqlite_schema for the expressions, which no pragma shows.
func (dialect) Structures(
	ctx context.Context, s *sqltable.Session, tables []*sqltable.Relation,
) ([]dataset.Structure, error) {
	var objects []struct{ Name, SQL string }
	err := s.Select(ctx, &objects, selectDefinitions)
	definitions := map[string]string{}
	for _, o := range objects {
		definitions[o.Name] = o.SQL
	}
	structures := make([]dataset.Structure, len(tables))
	for i := 0; i < len(tables) && err == nil; i++ {
		reader := structureReader{session: s, table: tables[i], definitions: definitions}
		reader.Engine, reader.Product = engine, engine
		reader.Features = dataset.Features{PartialIndexes: true, ExpressionIndexes: true}
		err = cmp.Or(reader.readColumns(ctx), reader.readIndexes(ctx), reader.readForeignKeys(ctx))
		structures[i] = reader.Structure
	}
	return structures, err
}

// structureReader builds the structure of one table.
type structureReader struct {
	dataset.Structure
	session *sqltable.Session
	table   *sqltable.Relation
	// definitions has the statement that made each table and index.
	definitions map[string]string
}

// about puts the table's name into a query.
func (r *structureReader) about(query string) string {
	return fmt.Sprintf(query, sqltable.QuoteWith("'", r.table.Name))
}

// readColumns takes the columns of a primary key to be NOT NULL, as they are in every other engine.
func (r *structureReader) readColumns(ctx context.Context) error {
	var columns []struct {
		Name, Declared     string
		Required, Computed bool
	}
	err := r.session.Select(ctx, &columns, r.about(selectColumns))
	body, _ := quoting.Parse(r.definitions[r.table.Name]).FirstParentheses()
	lines := body.List()
	for _, line := range lines {
		r.Checks = append(r.Checks, sqltable.ParseChecks(line)...)
	}
	r.Defaults = map[string]dataset.Default{}
	for i, c := range columns {
		if c.Required {
			r.NotNull = append(r.NotNull, c.Name)
		}
		filled := dataset.Default{Expression: quoting.Parse(c.Declared), Generated: c.Computed}
		if c.Computed && i < len(lines) {
			_, expression, _ := lines[i].Cut("as")
			filled.Expression, _ = expression.FirstParentheses()
		}
		r.Defaults[c.Name] = filled
	}
	// The primary key that has no index of its own is the rowid.
	if indexes := r.table.Indexes; len(indexes) > 0 && indexes[0].Primary && indexes[0].Name == "" {
		rowid := indexes[0].Columns[0]
		r.Defaults[rowid] = dataset.Default{
			Numbered: true, Implied: !slices.Contains(words(r.definitions[r.table.Name]), "autoincrement"),
		}
		part := dataset.IndexPart{Expression: sqltext.Tokens{{Kind: sqltext.Name, Text: rowid}}}
		r.Indexes = []dataset.IndexDefinition{{Primary: true, Unique: true, Parts: []dataset.IndexPart{part}}}
	}
	return err
}

func (r *structureReader) readIndexes(ctx context.Context) error {
	var rows []struct {
		Name, Part, Collation         string
		IsUnique, Primary, Descending bool
	}
	err := r.session.Select(ctx, &rows, r.about(selectIndexParts))
	var declared []sqltext.Tokens
	for i, row := range rows {
		if i == 0 || row.Name != rows[i-1].Name {
			parts, rest := quoting.Parse(r.definitions[row.Name]).FirstParentheses()
			_, where, _ := rest.Cut("where")
			r.Indexes = append(r.Indexes,
				dataset.IndexDefinition{Primary: row.Primary, Unique: row.IsUnique, Where: where})
			declared = parts.List()
		}
		index := &r.Indexes[len(r.Indexes)-1]
		part := dataset.IndexPart{Expression: sqltext.Tokens{{Kind: sqltext.Name, Text: row.Part}}}
		if row.Part == "" && len(index.Parts) < len(declared) {
			part.Expression, _, _ = sqltable.ParseIndexPart(declared[len(index.Parts)]).Expression.Cut("collate")
		}
		part.Descending = row.Descending
		index.Parts = append(index.Parts, part)
		if row.Collation != "BINARY" {
			index.Options = append(index.Options, quoting.Parse(" COLLATE "+row.Collation)...)
		}
	}
	return err
}

func (r *structureReader) readForeignKeys(ctx context.Context) error {
	var rows []struct {
		Seq                                          int
		Refers, Parent, Referred, OnDelete, OnUpdate string
	}
	err := r.session.Select(ctx, &rows, r.about(selectKeyParts))
	for _, row := range rows {
		if row.Seq == 0 {
			r.ForeignKeys = append(r.ForeignKeys, dataset.ForeignKey{
				Parent:   row.Parent,
				OnDelete: sqltable.ForeignKeyAction(row.OnDelete), OnUpdate: sqltable.ForeignKeyAction(row.OnUpdate),
			})
		}
		key := &r.ForeignKeys[len(r.ForeignKeys)-1]
		key.Columns, key.ParentColumns = append(key.Columns, row.Refers), append(key.ParentColumns, row.Referred)
	}
	return err
}
