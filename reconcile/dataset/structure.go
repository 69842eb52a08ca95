package dataset

import (
	"context"

	"github.com/reconcile/reconcile/reconcile/sqltext"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Structured is a dataset that may be a table with constraints, indexes and defaults.
type Structured interface {
	// Catalogue returns what describes the table, which is the same for all the tables of a database.
	// It returns nil for a view or a query, and where the engine has no such description.
	Catalogue(ctx context.Context) (Catalogue, error)
}

// Catalogue describes the tables of one database. Its methods take tables that gave it as their catalogue. Those that
// ask the server take many at once, and return an answer for each.
type Catalogue interface {
	// Capacity returns the limits of a table's column that its type does not show.
	Capacity(ctx context.Context, table Dataset, column string) (Capacity, error)
	// Structures reads the tables' constraints, indexes and defaults.
	Structures(ctx context.Context, tables []Dataset) ([]Structure, error)
	// Sequences checks the sequences that number the tables' columns. Unless thorough is set, it looks at only some
	// rows of a column that has no index.
	Sequences(ctx context.Context, tables []Dataset, thorough bool) ([][]Sequence, error)
}

// Capacity is what a column is meant to hold.
type Capacity struct {
	// Declared is the column's type by its declaration, which may be narrower than what the engine enforces.
	Declared value.Type
	// Digits is the number of significant digits that a decimal keeps, where it is stored as a float.
	Digits int
	// Bytes is the limit of text that is measured in bytes, and so holds fewer characters outside ASCII.
	Bytes int64
	// Charset is the character set, in lower case, of text that cannot be any Unicode. It is [CharsetBMP] for any that
	// holds the Basic Multilingual Plane.
	Charset string
	// Labels has the values of an enum, or the members of a set.
	Labels []string
	// UnixTime is set for a time that cannot lie before 1970, or far in the future.
	UnixTime bool
}

// Two values of [Capacity.Charset].
const (
	CharsetASCII = "ascii"
	CharsetBMP   = "utf8mb3"
)

// Structure is the definition of a table, beyond its [Schema].
type Structure struct {
	// Schema and Name are those by which a [ForeignKey] refers to the table.
	Schema, Name string
	// Engine is shared by the products that have the same options, and Product by the servers that also print the same
	// expression alike.
	Engine, Product string
	// Features has what the server could declare, whether or not this table does.
	Features Features

	Indexes     []IndexDefinition
	ForeignKeys []ForeignKey
	Checks      []Check
	// Defaults has, by column, how the server fills it in. It may lack the columns that default to NULL.
	Defaults map[string]Default
	// NotNull names the columns that are declared so, or whose domain is.
	NotNull []string
}

// Features is the kinds of declaration that only some servers have.
type Features struct{ PartialIndexes, ExpressionIndexes, OnUpdate bool }

// IndexDefinition is an index, or the constraint that it enforces.
type IndexDefinition struct {
	// Primary implies Unique.
	Primary, Unique bool
	Parts           []IndexPart
	// Where is the condition of a partial index.
	Where sqltext.Tokens
	// Method is empty for a B-tree, and otherwise the engine's name for the kind of index, in upper case.
	Method string
	// NullsNotDistinct is set for a unique index that allows NULL only once.
	NullsNotDistinct bool
	// Options is SQL for what else the engine knows of the index, such as the columns that it includes.
	Options sqltext.Tokens
	// Invalid is set for an index that the server does not use, as after a build that failed.
	Invalid bool
	// Implied is set for an index that the server has added for a foreign key.
	Implied bool
}

// IndexPart is one of the columns or expressions by which an index is ordered.
type IndexPart struct {
	Expression sqltext.Tokens
	Descending bool
	// Prefix is the number of leading characters that are indexed, and empty for all.
	Prefix string
}

// ForeignKey is a reference from some columns to those of a parent table.
type ForeignKey struct {
	Columns, ParentColumns []string
	ParentSchema, Parent   string
	// OnDelete and OnUpdate are actions in upper case, such as CASCADE. They are empty for one that refuses the write.
	OnDelete, OnUpdate string
	// Options is SQL for what else the engine knows of the key, such as that it is deferred.
	Options sqltext.Tokens
	// NotValid is set if the server has not checked the existing rows, or does not check any.
	NotValid bool
}

// Check is a CHECK constraint.
type Check struct {
	Condition sqltext.Tokens
	// NotValid is set if the server has not checked the existing rows, or does not check any.
	NotValid bool
}

// Default is how the server fills a column in.
type Default struct {
	// Expression gives the value of a column that an insert leaves out or, if Generated is set, of every row.
	Expression sqltext.Tokens
	Generated  bool
	// Numbered is set for a column that takes the next number. Implied is set too if that was not declared.
	Numbered, Implied bool
	// OnUpdate gives the value that an update sets of its own accord.
	OnUpdate sqltext.Tokens
}

// Sequence is a sequence that numbers a column.
type Sequence struct {
	Column, Name string
	// Step is what it adds for each number, or 0 if that is not known. Last is the bound that it counts towards.
	Step, Last int64
	// Cycles is set if it starts again after Last. Otherwise UsedUp is set once it has no number left.
	Cycles, UsedUp bool
	// Behind is set if the column already holds the sequence's next number, or one beyond it.
	Behind bool
	// Unknown says why that could not be told, if so.
	Unknown string
}
