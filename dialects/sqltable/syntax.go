package sqltable

import (
	"cmp"
	"time"
)

// Syntax holds the SQL in which engines differ. Nothing in it talks to a server. Every field is optional: the zero
// Syntax stands for standard SQL.
type Syntax struct {
	// ReadTx is for an engine that cannot keep settings in a session, as behind a connection pooler. Every read is then
	// sent inside this transaction. By default a read is sent by itself.
	ReadTx ReadTx
	// Validate returns a query that has the server check a statement without running it, and that gives one column.
	// It is for a driver that prepares statements without asking the server. By default the statement is prepared.
	Validate func(statement string) string

	// ListDatabases and ListSchemas are queries for the names that [dataset.ServerLister] gives. By default the engine
	// has none.
	ListDatabases, ListSchemas string
	// ListPartitions returns a query for the names of a schema's tables that are partitions of others. By default the
	// engine has none.
	ListPartitions func(schema string) string

	// MatchKeys returns a condition for the rows whose columns equal one of the tuples of literals. It is for an engine
	// in which the default, an IN list, would miss some keys, not use an index, or take long to plan. from is the
	// table's [Relation.From].
	MatchKeys func(from string, columns []*Column, tuples [][]string) string
	// MatchAnyKind is MatchKeys, but also finds an equal value of another kind, for an engine whose "=" does not. The
	// default is MatchKeys.
	MatchAnyKind func(from string, columns []*Column, tuples [][]string) string
	// OtherKinds returns a query that gives a number if MatchAnyKind could find more than MatchKeys, for keys that
	// start with one of the prefixes. The columns are an index's, and a prefix has a literal for all but the last.
	OtherKinds func(from string, columns []*Column, prefixes [][]string) string
	// FindLimit is set for an engine that has no indexes, yet looks up this many keys faster than it sends every row.
	// By default keys are looked up only through an index, and without a limit.
	FindLimit int64

	// IndexHint returns the SQL, to follow a table's name, that makes the planner use an index. The default is none.
	IndexHint func(index Index) string
	// CompareTuples returns a condition that compares two or more columns with a tuple of literals. The operator is
	// "<", "<=", ">" or ">=". It is for an engine that uses no index for the default, which is (a, b) < (1, 2).
	CompareTuples func(columns []*Column, operator string, bound []string) string
	// Boundaries returns one query for up to n chunk boundaries. It selects [Column.Read] of the path's Key, in key
	// order. Of the rows above the key after, it passes over skip, takes the next, and from there takes one in every
	// chunkRows. By default each boundary takes a query of its own, with LIMIT and OFFSET.
	Boundaries func(p Path, after []string, skip, chunkRows, n int) string

	// Pack returns one expression for the text of several columns, joined by [PackSeparator]. A NULL is empty, and a
	// last column that is NULL has no separator before it. It is for a driver that spends more time per value than per
	// byte. By default each column is selected by itself.
	Pack func(columns []*Column) string
	// Since returns the condition for the times from a cutoff on, which is given both in UTC and in local time. It is
	// for an engine that stores times as text or numbers. By default the column is compared with a literal.
	Since func(c *Column, utc, local string) string
	// ExactType returns an expression, converted to exactly the type of the column that describes it. It is for an
	// engine that may print an expression's values with other decimals than its type declares.
	ExactType func(expression string, c *Column) string
	// Spellings returns a query for the distinct values of a column, byte for byte. It is for an engine in which a
	// column that is not [Column.Findable] may hold one value in several spellings.
	Spellings func(from string, c *Column) string
	// LooseOffsets is set for an engine that may disregard the offset in a literal for an instant, or convert it to the
	// session's zone. What it does depends on the server's version.
	LooseOffsets bool

	// The remaining fields are used only for writing.

	// Insert and Update start those statements, and Override follows an insert's columns.
	// The defaults are INSERT and UPDATE.
	Insert, Update, Override string
	// RowLock ends a SELECT whose rows are to stay as they are.
	RowLock string
	// NoWait follows RowLock, to fail at once at a row that another transaction has locked.
	NoWait string
	// LockPoll is set for an engine in which those who want the write lock do not queue, but try at this interval.
	LockPoll time.Duration
	// TableOptions ends CREATE TABLE.
	TableOptions string
	// ScriptBegin pins the settings and opens a transaction in the engine's client.
	ScriptBegin string
	// UndoBegin follows it in an undo, to let in the values that a table can hold but would now refuse.
	UndoBegin string
	// Atomic is set where an insert that fails undoes itself, and leaves the transaction as it was.
	Atomic bool
}

// ReadTx is the SQL around a read. Both parts are sent in one round trip with the statement.
type ReadTx struct {
	// Begin opens a read-only transaction, and applies the settings on which exact values depend.
	Begin string
	// End rolls the transaction back.
	End string
}

// withDefaults fills in standard SQL. The fields that stay empty are abilities that the engine lacks.
func (s Syntax) withDefaults() Syntax {
	if s.MatchKeys == nil {
		s.MatchKeys = InList
	}
	if s.MatchAnyKind == nil {
		s.MatchAnyKind = s.MatchKeys
	}
	if s.CompareTuples == nil {
		s.CompareTuples = compareTuples
	}
	s.Insert = cmp.Or(s.Insert, "INSERT")
	s.Update = cmp.Or(s.Update, "UPDATE")
	return s
}

func compareTuples(columns []*Column, operator string, bound []string) string {
	return "(" + Names(columns) + ") " + operator + " " + Tuple(bound)
}
