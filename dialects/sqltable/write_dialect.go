package sqltable

import (
	"context"
	"time"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// WriteDialect is a dialect whose tables can be targets.
type WriteDialect interface {
	// Inspect reads what bears on the intended writes to a table. It need not look for
	// the foreign keys that refer to the table unless [dataset.WritePlan.Removes] says so.
	Inspect(ctx context.Context, s *Session, r *Relation, plan dataset.WritePlan) (*Constraints, error)
	// DefineColumns returns the columns of a new table, with Type.Native as it is to be declared.
	// A key column that no index can hold is not Findable.
	DefineColumns(ctx context.Context, db *Database, columns []NewColumn) ([]*Column, error)
	// MayCreate fails if the account may not run a statement that creates a table in a schema.
	MayCreate(ctx context.Context, db *Database, schema, statement string) error

	// Coerce is [dataset.Writer.Coerce] for a value that is not NULL.
	Coerce(c *Column, v value.Value) (value.Value, error)
	// AppendValue appends SQL for a value that the column holds. With script set, it
	// passes unchanged through the engine's client.
	AppendValue(dst []byte, c *Column, v value.Value, script bool) []byte
	// Equals returns a condition that the column holds exactly v, whatever its collation. v is not NULL.
	// Where the engine has SHA-256, a large value is compared by that, and so is not spelt out.
	Equals(c *Column, v value.Value) string
	// TuplesQuery returns a query for tuples of a number and some values, in columns
	// named n, c0, c1 and so on, which compare as the given columns of a table do.
	TuplesQuery(from string, columns []*Column, tuples [][]string) string

	// Assert returns a statement that fails with a message if a condition is true. It takes the message as a literal.
	Assert(broken, message string) string

	// Begin opens a transaction that may write, and waits up to [LockWait] for the lock of that number, unless it is 0.
	// If the server has no such locks, it fails with [errors.ErrUnsupported] and can be called again. Later waits for
	// locks are limited to wait, or to the least that the engine allows.
	Begin(ctx context.Context, s *Session, lock int64, wait time.Duration) error
	// Restore releases the lock once the transaction has ended, and makes the session fit for reading again.
	Restore(ctx context.Context, s *Session) error
	// Refusal reports whether an error is the fault of a row rather than of the session.
	Refusal(err error) (dataset.Refusal, bool)
}

// MaxLoadRows is the most rows that a [BulkLoader] dialect may put into one packet.
const MaxLoadRows = 1024

// BulkLoader is a dialect with a faster way to insert rows than INSERT with literals.
type BulkLoader interface {
	// Load inserts n rows. Calling row(i) gives a value for each column, valid until the next call.
	// Before it has written any, it may decline with [errors.ErrUnsupported].
	Load(ctx context.Context, s *Session, into string, columns []*Column, n int, row func(i int) []value.Value) error
}

// VariableSetter is a dialect that limits the size of a statement, so that a script must build a large value in pieces.
type VariableSetter interface {
	// AppendVariable appends statements that put a text or binary value into the session's nth variable, pieceBytes of
	// it at a time. It also returns the SQL that reads the variable as a value for the column.
	AppendVariable(dst []byte, n int, c *Column, v value.Value, pieceBytes int) (_ []byte, reference string)
}

// DeferredChecker is a dialect in which some constraints wait for the commit, so that rows may break them in passing.
type DeferredChecker interface {
	// Deferred returns the error that a commit would now meet.
	Deferred(ctx context.Context, s *Session) error
}

// SharedLocker is a dialect whose locks can be shared.
type SharedLocker interface {
	// Lock returns SQL that waits for a lock as [WriteDialect.Begin] does. The lock ends with the transaction.
	Lock(lock int64, shared bool, wait time.Duration) string
}

// FileCreator is a dialect whose database is a file.
type FileCreator interface {
	// Touch creates the file if there is none.
	Touch() error
}

// SchemaCreator is a dialect whose databases hold schemas, which a new table may need.
type SchemaCreator interface {
	// CreateSchema returns the statement that creates a schema, or "" if it is there.
	CreateSchema(ctx context.Context, db *Database, schema string) (string, error)
}

// NewColumn is a column of a table to create.
type NewColumn struct {
	dataset.ColumnSpec
	// Unique is set for a Key that a unique index of the source already holds under Like's collation.
	Key, Unique bool
	// Like is the source's column where that is in a table of the same engine, and else nil.
	Like *Column
}
