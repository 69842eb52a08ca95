// Package sqltable is the one SQL executor. A [Dialect] describes an engine's
// catalogue, types and SQL, and a [Database] runs it. Powers that not every
// engine has are optional interfaces on the dialect.
package sqltable

import (
	"context"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Dialect is what an engine must provide to be read.
type Dialect interface {
	// Syntax returns the SQL in which the engine differs from the standard. It is called once, by [Open].
	Syntax() Syntax
	// Quote returns a name as an identifier.
	Quote(name string) string
	// Literal returns SQL for a value to compare with a column. The value is not
	// NULL, and has the column's stored kind unless the column is MixedKinds.
	// It reports false for one that the
	// engine cannot express exactly in the column's type.
	Literal(c *Column, v value.Value) (string, bool)
	// Tables lists the tables of a schema, as [dataset.Database] does.
	Tables(ctx context.Context, s *Session, schema string) ([]string, error)
	// Describe returns the table or view of that name, or nothing if there is
	// none. For an empty name it returns at least all those that Tables lists.
	Describe(ctx context.Context, s *Session, schema, name string) ([]*Relation, error)
	// DescribeQuery returns the columns of a derived table, given with its alias.
	DescribeQuery(ctx context.Context, s *Session, from string) ([]*Column, error)
	// Diagnose explains an error. It reports false for one that is not the server's answer.
	Diagnose(err error) (Fault, bool)
}

// MultiSchema is a dialect whose databases hold many schemas.
type MultiSchema interface {
	// AllTables lists the tables of every schema, as [dataset.Database] does.
	AllTables(ctx context.Context, s *Session) ([]dataset.TableName, error)
}

// Streamer is a dialect that has a better way to read rows than [database/sql].
type Streamer interface {
	// Stream runs a statement that selects the Read of each column. It passes
	// rows with cells as [Column.Append] makes them.
	Stream(ctx context.Context, conn *sqlx.Conn, statement string, columns []*Column, sink dataset.Sink) error
}

// PrivilegeChecker is a dialect whose catalogue leaves out what the account may not read.
type PrivilegeChecker interface {
	// CheckReadable fails if the table, or one of its columns, is hidden. An absent table passes.
	CheckReadable(ctx context.Context, s *Session, from string) error
}

// Replica is a dialect whose server may follow another.
type Replica interface {
	// Lag is how far the server is behind, and 0 for one that follows none.
	Lag(ctx context.Context, s *Session) (time.Duration, error)
}

// Fault is a dialect's reading of an error from its server.
type Fault struct {
	// Code is the engine's name for the error. It stands in for a message that may not be shown.
	Code string
	// Harmless is set when the message cannot quote a row's value.
	Harmless bool
	// Transient is set when another try may succeed.
	Transient bool
	// Advice says what to do.
	Advice string
}

// Relation is a table, view or query as the catalogue describes it.
type Relation struct {
	// Schema and Name are spelt as the catalogue spells them.
	Schema, Name string
	// From stands for the relation in a FROM clause.
	From     string
	Identity string
	// Only stands for its own rows, in a FROM clause, where other tables inherit from it. It is empty for any other.
	Only string
	// Derived is set for a view or a query, which may filter rows itself.
	Derived bool
	// Version is the server's, where the dialect needs it.
	Version string
	Columns []*Column
	// Indexes lists the primary key first.
	Indexes []Index
	// Rows and RowBytes are estimates, and 0 when unknown.
	Rows, RowBytes int64
	// Unwritable says why the relation must not be written to, and Uncopyable why
	// no plain table of the same engine can stand in for it. Both are mostly nil.
	Unwritable, Uncopyable error
	// PlainWrites is set where statements must start with a bare INSERT or UPDATE, whatever the [Syntax].
	PlainWrites bool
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
