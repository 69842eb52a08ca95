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
	// Where the engine has SHA-256, a value past [LargeBytes] is compared by that, and so is not spelt out.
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

// Constraints is what the catalogue says about writing to a table.
type Constraints struct {
	// Parents has the table's foreign keys, and Children those that refer to it.
	Parents, Children []ForeignKey
	// UnknownChildren says why Children may be incomplete. It is nil if it is not.
	UnknownChildren error
	// Checks has the CHECK constraints that a query can evaluate as the server would.
	Checks []Check
	// OnUpdateColumns names the columns that an update sets of its own accord.
	OnUpdateColumns []string
	// Sequences has the columns that take numbers from a sequence which writes do not move.
	Sequences []Sequence
	// NonTransactional is set for a table that cannot roll back. Unpredictable then says, by
	// column, why Coerce cannot tell what it will store.
	NonTransactional bool
	Unpredictable    map[string]string
	// LooseKeys is set where "=" on a column may take values for equal that its unique index tells apart.
	LooseKeys bool
	// InChild is the condition for a row that is stored in a table which inherits from this one.
	// It is empty if there is none.
	InChild string
	// Roots names the partitioned tables of which a table in Parents is a partition.
	Roots []string
	// Defaults has, by column, SQL for the default: NULL where there is none. It lacks the columns whose default cannot
	// be known beforehand.
	Defaults map[string]string
	// Expressions has, for each generated column, text that names at least the columns that it is computed from.
	Expressions map[string]string
	// Triggered is set where code of the user's may run on a write, and Triggers holds as
	// much of that code as can be read.
	Triggered bool
	Triggers  string
	// MaxStatementBytes limits a statement. 0 is no limit.
	MaxStatementBytes int
}

// ForeignKey links a table with another.
type ForeignKey struct {
	// Table stands for the other table, as its [Relation.From] does.
	Table string
	// Own names the columns of this table, and Other those of the other.
	Own, Other []string
	// Partition is set for a key that refers to some of the table's rows only. It is the condition for those,
	// and PartitionKey names at least the columns whose update can move a row away from them.
	Partition, PartitionKey string
	// Only is set where the key does not cover the rows of the tables that inherit from the other table.
	Only bool
}

// rows returns a FROM item for the rows of the other table that the key covers.
func (k ForeignKey) rows() string {
	if k.Only {
		return "ONLY " + k.Table
	}
	return k.Table
}

// Check is a condition on some columns, which no row may make false.
type Check struct {
	Name, Condition string
	Columns         []string
}

// KeyPart is a pair of columns of a foreign key, as catalogues list them.
type KeyPart struct {
	// Name tells the foreign keys of one child table apart. Refers is the child's column, and Referred the parent's.
	Name, Child, Parent, Refers, Referred string
	// Partition and PartitionKey are those of the [ForeignKey].
	Partition, PartitionKey string
	// ChildOnly and ParentOnly are its Only, where that table is the other one.
	ChildOnly, ParentOnly bool
}

// Link adds the foreign keys that some parts make up. Tables are spelt as [Relation.From], and a key's parts adjoin.
func (c *Constraints) Link(table string, parts []KeyPart) {
	var refers, referred []string
	for i, part := range parts {
		refers, referred = append(refers, part.Refers), append(referred, part.Referred)
		if i+1 < len(parts) && parts[i+1].Name == part.Name && parts[i+1].Child == part.Child {
			continue
		}
		if part.Child == table {
			c.Parents = append(c.Parents, ForeignKey{
				Table: part.Parent, Own: refers, Other: referred, Only: part.ParentOnly,
			})
		}
		if part.Parent == table {
			c.Children = append(c.Children, ForeignKey{
				Table: part.Child, Own: referred, Other: refers, Only: part.ChildOnly,
				Partition: part.Partition, PartitionKey: part.PartitionKey,
			})
		}
		refers, referred = nil, nil
	}
}
