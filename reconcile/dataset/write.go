package dataset

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/reconcile/reconcile/reconcile/value"
)

// Writable is a dataset that can be a target of writes.
type Writable interface {
	// Writer prepares the planned writes. It needs no more than SELECT, and changes nothing. It fails if the table
	// cannot safely take those writes.
	Writer(ctx context.Context, plan WritePlan) (Writer, error)
}

// ErrNotWritable is the error for a target that can only be read. Its text follows the name of that target.
var ErrNotWritable = errors.New(
	"cannot be written to: a target must be a table of PostgreSQL, MySQL, MariaDB or SQLite",
)

// Operation is a kind of write, or a set of them.
type Operation uint8

// The kinds of write.
const (
	Insert Operation = 1 << iota
	Update
	Delete
)

// WritePlan is what a run means to write to a table.
type WritePlan struct {
	// Selection has the columns to write. No row outside its filter may be changed, by a script or an undo either.
	Selection Selection
	// Operations is the kinds of write.
	Operations Operation
	// Updated holds the positions of the columns that updates may set.
	Updated []int
	// Undoable is set where an undo script may have to delete the inserted rows.
	Undoable bool
	// DryRun is set when no statement will be run or printed, and Script when they will only be printed.
	DryRun, Script bool
	// NewTable is set for a table that does not exist yet.
	NewTable *TableSpec
}

// Removes reports whether the writes, or their undo, may take away a row or a value that other rows refer to.
func (p WritePlan) Removes() bool { return p.Undoable || p.Operations&(Update|Delete) != 0 }

// TableSpec describes a table to create. Its key is that of the selection.
type TableSpec struct {
	// Columns has an entry for each selected column.
	Columns []ColumnSpec
	// Source is where the rows come from. An engine that knows it may copy more of its declarations.
	Source Dataset
}

// ColumnSpec is a column of the source, under the source's name for it and
// with a type that covers all its values.
type ColumnSpec struct {
	Column
	// Extent measures those values, for an engine that must set a limit where the type has none.
	Extent value.Extent
}

// Writer writes to one table.
type Writer interface {
	// Info describes the table.
	Info() TableInfo
	// Coerce returns a value as the selected column would give it back, or says why
	// the column cannot take it. The error quotes no value.
	Coerce(column int, v value.Value) (value.Value, error)
	// CheckPrivileges fails if the account may not make the planned writes. It changes nothing.
	CheckPrivileges(ctx context.Context) error
	// Create makes the table of [WritePlan.NewTable]. If another process has just made it, that is an error only
	// with exclusive set.
	Create(ctx context.Context, exclusive bool) error
	// Throttle returns once the server is within its connection's limits on load and lag.
	Throttle(ctx context.Context) error
	// Transact runs work under a lock on the table that other processes of this program respect, and commits if work
	// returns nil. Rather than wait long for any other lock, it rolls back and fails with [ErrLocked].
	Transact(ctx context.Context, locking Locking, work func(Transaction) error) error
	// Precheck passes to refuse the changes that the table's constraints are sure to reject, as far as SELECT can
	// tell. It calls altered to ask whether the run will have written to some table by the given operations before
	// these changes, and if so draws no conclusion from that table's present rows. Unique indexes are left to
	// [UniqueChecker].
	Precheck(ctx context.Context, changes []Change, altered func(table string, by Operation) bool, refuse Refuse) error
	// AppendScript appends to dst one transaction, as SQL for the engine's own client, that makes the changes. Given
	// no changes, it creates the table of [WritePlan.NewTable]. With undo set, the transaction restores the rows or
	// else fails, and can safely be applied twice.
	AppendScript(dst []byte, changes []Change, undo bool) []byte
}

// UniqueChecker is a [Writer] that can tell, with no more than SELECT, which values a unique index takes for equal.
type UniqueChecker interface {
	// UniqueIndexes returns the selected columns, as positions, of each index that could refuse a row whose key is new.
	UniqueIndexes() [][]int
	// Collisions takes tuples of values for one of those indexes, none of them NULL, and has an answer for each. They
	// must fit one statement. If the account may not ask, no tuple collides.
	Collisions(ctx context.Context, index []int, tuples []value.Cells) ([]Collision, error)
}

// Collision is what a unique index makes of one of some tuples.
type Collision struct {
	// First is the position of the first tuple that is equal to it, which may be its own.
	First int
	// Taken is set if a row of the table has an equal tuple.
	Taken bool
}

// DuplicateReason returns the reason for which a unique index on some columns refuses a row.
func DuplicateReason(columns []string) string {
	return "duplicate value: another row has the same " + strings.Join(columns, ", ") + ", which must be unique"
}

// Locking is how a transaction takes its locks.
type Locking struct {
	// Shared lets other such transactions hold the table's lock too. It needs [TableInfo.SharedLock].
	Shared bool
	// BlockedSince is when the same rows first met [ErrLocked]. If it is zero, the transaction waits as little as the
	// engine allows. Otherwise it waits briefly, and fails for good once [Connection.MaxLockWait] has passed.
	BlockedSince time.Time
}

// ErrLocked marks a transaction that has rolled back to give way to another. It may be tried again.
var ErrLocked = errors.New("another session holds a lock")

// TableInfo is what the core must know of a table to write to it.
type TableInfo struct {
	// Database is the same for tables that one script can reach.
	Database string
	// Table names the table within its database, and Parents those that its foreign keys refer to.
	Table   string
	Parents []string
	// SelfReferences has the foreign keys to the table itself whose columns are all selected.
	SelfReferences []Reference
	// Columns is a whole row: the selected columns, then the others.
	Columns []Column
	// WiderKey is set where the key repeats in the table, and a unique index tells its rows
	// apart by further columns. It holds their positions in Columns.
	WiderKey []int
	// Triggered is set where a trigger or a rule may fire on the planned writes.
	Triggered bool
	// TriggerTargets names, without their schema and in lower case, the tables that the triggers are seen to write
	// to. It may be incomplete.
	TriggerTargets []string
	// Name is this table's name in the form that TriggerTargets uses.
	Name string
	// NonTransactional is set for a table that cannot roll back.
	NonTransactional bool
	// SharedLock is set where several transactions may insert at once, since the table itself would refuse a key the
	// second time.
	SharedLock bool
	// CreateTable is the statement that makes the table of [WritePlan.NewTable].
	CreateTable string
}

// Reference is a foreign key, as positions in a selection: From refers to To.
type Reference struct{ From, To []int }

// Transaction reads and writes a table. Its reads see its own writes. Its calls must not overlap.
type Transaction interface {
	// Reader returns the table as the transaction sees it, which is also a [Finder].
	// With lock set, the rows read stay as they are until the transaction ends.
	Reader(lock bool) Dataset
	// Digests is [RangeReader.Digests] for this table's reader, run inside the transaction.
	Digests(ctx context.Context, reader RangeReader, ranges []Range, chunkRows int) ([]Digest, error)
	// Apply makes the changes in order, except those that it passes to refuse. It never alters a row that refers to
	// a changed one.
	Apply(ctx context.Context, changes []Change, refuse Refuse) error
}

// Change is one insert, update or delete. The changes of one call are all of the same operation.
//
// Old and New hold a prefix of [TableInfo.Columns] that covers at least the selected columns, with values as
// [Writer.Coerce] or a read gives them. Under a filter, Old has every column, since the key alone may also match
// rows outside the filter.
type Change struct {
	// Old is nil for an insert, and New for a delete.
	Old, New value.Cells
	// Columns holds the positions that an update sets, in ascending order.
	Columns []int
}

// Operation returns the kind of write that the change is.
func (c Change) Operation() Operation {
	switch {
	case c.Old == nil:
		return Insert
	case c.New == nil:
		return Delete
	}
	return Update
}

// Refuse is told the position of a change that was not made, and why.
type Refuse func(position int, why Refusal)

// Refusal is why a table does not take a change.
type Refusal struct {
	// Reason may quote values, unless [Selection.Secret] is set.
	Reason string
	// Blocked is set when other rows are the cause, so that later writes may clear the way.
	Blocked bool
	// OutsideFilter stands in for Reason where the target's filter would not select a new row.
	OutsideFilter bool
}
