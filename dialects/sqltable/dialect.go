package sqltable

import (
	"context"

	"github.com/jmoiron/sqlx"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Dialect is what an engine must provide to be read.
// Further abilities are optional interfaces, which the package's documentation lists.
type Dialect interface {
	// Syntax returns the SQL in which the engine differs from the standard. It is called once, by [Open].
	Syntax() Syntax
	// Quote returns a name as an identifier.
	Quote(name string) string
	// Literal returns SQL for a value that is to be compared with a column. The value is not NULL, and has the column's
	// stored kind unless [Column.MixedKinds] is set. It reports false if the engine cannot express the value exactly in
	// the column's type.
	Literal(c *Column, v value.Value) (string, bool)
	// Tables lists the tables of a schema, as [dataset.Database] does.
	Tables(ctx context.Context, s *Session, schema string) ([]string, error)
	// Describe returns the table or view of that name, or nothing if there is none. For an empty name it describes the
	// tables of the schema at once. Any that it leaves out are then asked for by name.
	Describe(ctx context.Context, s *Session, schema, name string) ([]*Relation, error)
	// DescribeQuery returns the columns of a subquery. from is the subquery in parentheses, with its alias.
	DescribeQuery(ctx context.Context, s *Session, from string) ([]*Column, error)
	// Diagnose classifies an error. It reports false for one that did not come from the server.
	Diagnose(err error) (Fault, bool)
}

// MultiSchema is a dialect whose databases hold many schemas.
type MultiSchema interface {
	// AllTables lists the tables of every schema, as [dataset.Database] does.
	AllTables(ctx context.Context, s *Session) ([]dataset.TableName, error)
}

// Streamer is a dialect that has a better way to read rows than [database/sql].
type Streamer interface {
	// Stream runs a statement that selects [Column.Read] of each column, and passes its rows to sink. It builds their
	// cells with [Column.Append].
	Stream(ctx context.Context, conn *sqlx.Conn, statement string, columns []*Column, sink dataset.Sink) error
}

// PrivilegeChecker is a dialect whose catalogue leaves out what the account may not read.
type PrivilegeChecker interface {
	// CheckReadable fails if the table, or one of its columns, is hidden from the account. It returns nil for a table
	// that does not exist.
	CheckReadable(ctx context.Context, s *Session, from string) error
}

// DefinitionChecker is a dialect that can show a table's definition to be unchanged with less work than
// [Dialect.Describe] takes.
type DefinitionChecker interface {
	// DefinitionVersion returns the present [Relation.DefinitionVersion] of the table of that name, or "".
	DefinitionVersion(ctx context.Context, s *Session, schema, name string) (string, error)
}

// Fault is what a dialect knows about an error from its server.
type Fault struct {
	// Code is the engine's name for the error. It stands in for a message that may not be shown.
	Code string
	// QuotesNoValue is set when the message cannot hold a row's value, and so may be shown even if columns are masked.
	QuotesNoValue bool
	// Transient is set when another try may succeed.
	Transient bool
	// Locked is set when a lock did not come in time, or the session lost a deadlock. Advice then stands in for the
	// name of the lock's holder, where that is not known.
	Locked bool
	// Malformed is set when the server refused the form of the statement, as for a syntax error, and not its meaning,
	// as for an unknown column.
	Malformed bool
	// Advice tells the user how to mend the fault. It may be empty.
	Advice string
}

// Relation is a table, view or query as the catalogue describes it.
type Relation struct {
	// Schema and Name are spelt as the catalogue spells them.
	Schema, Name string
	// From is the SQL for the relation in a FROM clause.
	From string
	// Identity is [dataset.Schema.Identity]: the same for one table, however it is addressed.
	Identity string
	// Generation is [dataset.Schema.Generation].
	Generation string
	// GenerationServer names the server, where its replicas have another Generation for the same table.
	GenerationServer string
	// DefinitionVersion, unless it is empty, changes whenever the relation's name, columns or Generation do.
	DefinitionVersion string
	// Only is set for a table that others inherit from. It replaces From to select the table's own rows only.
	Only string
	// Descendants is [dataset.Schema.Descendants].
	Descendants []dataset.Descendant
	// PartGenerations is [dataset.Schema.PartGenerations].
	PartGenerations map[string]string
	// Derived is set for a view or a query, which may filter rows itself.
	Derived bool
	// NoStructure is set for any other relation that is not a table with constraints of its own.
	NoStructure bool
	// Version is the server's version. It is set only by dialects whose SQL depends on it.
	Version string
	Columns []*Column
	// Indexes lists the primary key first.
	Indexes []Index
	// Rows and RowBytes are estimates, and 0 when unknown.
	Rows, RowBytes int64
	// Unwritable says why the relation must not be written to, and Uncopyable why a plain table must not be created as
	// its copy in the same engine. Both are nil for an ordinary table.
	Unwritable, Uncopyable error
	// PlainWrites is set where statements must start with a bare INSERT or UPDATE, whatever the [Syntax].
	PlainWrites bool
	// NoWindowFunctions is set where the server is too old for them.
	NoWindowFunctions bool
}

// Index is an index on plain columns that covers the whole table.
type Index struct {
	dataset.Index
	// Name is for engines that take index hints.
	Name string
	// Ordered is set when the index serves comparisons and ORDER BY on its columns.
	Ordered bool
}

// Column returns the column of that name, or nil.
func (r *Relation) Column(name string) *Column {
	for _, c := range r.Columns {
		if c.Name == name {
			return c
		}
	}
	return nil
}
