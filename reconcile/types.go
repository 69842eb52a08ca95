package reconcile

import (
	"context"

	"github.com/reconcile/reconcile/reconcile/combine"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/option"
	"github.com/reconcile/reconcile/reconcile/progress"
)

// The types that a caller of [Run] needs are declared in packages that the core shares.
// They are named here too, so that this package is the only one that such a caller imports.

// What is read. Package dialects opens these, and package [dataset] says how to implement one.
type (
	// Dataset is a table, a query or a file.
	Dataset = dataset.Dataset
	// Connection says how to reach a database.
	Connection = dataset.Connection
	// Database is a pool of connections, shared by its datasets.
	Database = dataset.Database
	// TableName is a table's full name.
	TableName = dataset.TableName
	// File says how to read a data file.
	File = dataset.File
	// RowWriter writes the rows of a data file.
	RowWriter = dataset.RowWriter
	// Schema describes a dataset.
	Schema = dataset.Schema
	// Column is one column of a dataset.
	Column = dataset.Column
	// Index is an index or a key constraint.
	Index = dataset.Index
	// Selection is the part of a dataset to read.
	Selection = dataset.Selection
	// Sink receives the rows of a dataset.
	Sink = dataset.Sink
)

// The errors that a [Dataset] wraps.
var (
	// ErrAbsent marks a table that does not exist.
	ErrAbsent = dataset.ErrAbsent
	// ErrTransient marks a failure that may pass, such as a lost connection.
	ErrTransient = dataset.ErrTransient
)

// How it is compared and repaired.
type (
	// Input is a dataset with the options that apply to it alone.
	Input = option.Input
	// Rule loosens the comparison of some columns, or hides their values.
	Rule = option.Rule
	// Since selects the keys that are recent on either side.
	Since = option.Since
	// Incremental compares only what has changed since the last run.
	Incremental = option.Incremental
	// Overlap is how far before a column's mark an incremental run looks.
	Overlap = dataset.Overlap
	// Strategy is a way of reading a pair.
	Strategy = option.Strategy
	// WriteOptions says how a pair's target is repaired.
	WriteOptions = option.WriteOptions
	// DeleteLimit is the most rows that a repair may delete.
	DeleteLimit = option.DeleteLimit
	// Tuning is the resources that all the pairs of a run share.
	Tuning = option.Tuning
	// Sharing says how a [Member] shares its target tables with the others.
	Sharing = option.Sharing
	// Claim tells which rows of a table are a member's.
	Claim = option.Claim
	// Meter follows a run's progress.
	Meter = progress.Meter
	// Progress is a reading of a [Meter].
	Progress = progress.Progress
)

// The strategies. The zero value, Auto, picks the fastest that is safe.
const (
	Auto    = option.Auto
	Ranges  = option.Ranges
	Buckets = option.Buckets
	Scan    = option.Scan
	Cluster = option.Cluster
)

// DefaultMemory is the budget for rows when [Tuning] gives none.
const DefaultMemory = option.DefaultMemory

// What is found.
type (
	// Drift is a kind of finding, or a set of them.
	Drift = drift.Kind
	// Finding is one listed row.
	Finding = drift.Finding
	// Counts is the number of rows of each status.
	Counts = drift.Counts
	// Amounts is drift by kind.
	Amounts = drift.Amounts
	// ColumnCount is the number of changed rows in which a column differs.
	ColumnCount = drift.ColumnCount
	// SchemaDiff is how the two sides differ in shape.
	SchemaDiff = drift.SchemaDiff
	// TypeDiff is a column with a different type on each side.
	TypeDiff = drift.TypeDiff
	// Writes counts what became of the rows that were to be written.
	Writes = drift.Writes
	// Rejection is a row that was not written.
	Rejection = drift.Rejection
	// RejectionGroup is the rows that were rejected for one reason.
	RejectionGroup = drift.RejectionGroup
	// Outcome is what a repair made of a row. Package [drift] lists them.
	Outcome = drift.Outcome
	// Pattern is something that some differing rows have in common. Package [drift] lists the kinds.
	Pattern = drift.Pattern
	// Terms is what was compared, and under which options.
	Terms = drift.Terms
	// Filter is an SQL condition among the [Terms].
	Filter = drift.Filter
	// AddedColumn is a constant or a computed column among them.
	AddedColumn = drift.AddedColumn
	// SourceCounts is the counts of one of several sources.
	SourceCounts = drift.SourceCounts
	// LeftOut is what the options kept out of a comparison.
	LeftOut = drift.LeftOut
	// Replication says that replication writes to one side of a pair.
	Replication = drift.Replication
	// Omission is a view or a table of a whole database that was not compared.
	Omission = dataset.Omission
	// Window is the column and the cutoff by which recent keys were selected.
	Window = dataset.Window
	// KeySamples holds hashes of keys that are drift or in flight.
	KeySamples = drift.KeySamples
	// Coverage says how much of a pair a result stands for.
	Coverage = drift.Coverage
	// Scope is the part of a pair that a run compares.
	Scope = drift.Scope
)

// The scopes.
const (
	ScopeFull        = drift.ScopeFull
	ScopeIncremental = drift.ScopeIncremental
	ScopeKeys        = drift.ScopeKeys
	ScopeWindow      = drift.ScopeWindow
)

// The kinds of finding.
const (
	Missing     = drift.Missing
	Extra       = drift.Extra
	Changed     = drift.Changed
	Equal       = drift.Equal
	SchemaDrift = drift.SchemaDrift
	InFlight    = drift.InFlight
)

// How names are paired.
type (
	// NameMatch says what may be done with tables or columns whose names differ in underscores or spaces.
	NameMatch = option.NameMatch
	// LoosePair is two such tables or columns.
	LoosePair = drift.LoosePair
)

// The ways to match names. The zero value, MatchAuto, compares loose pairs and appends through them.
const (
	MatchAuto   = option.MatchAuto
	MatchLoose  = option.MatchLoose
	MatchStrict = option.MatchStrict
)

// How differences are recognised from run to run.
type (
	// Review has a pair's accepted differences, and the salt of its hashes.
	Review = drift.Review
	// Hash stands for a key or for rows.
	Hash = drift.Hash
	// Difference is a key whose rows are drift.
	Difference = drift.Difference
	// Sighting is what a run has found of an accepted key.
	Sighting = drift.Sighting
	// Trend compares a pair's drift with that of earlier runs.
	Trend = drift.Trend
)

// How the definitions of two tables differ.
type (
	// StructureDiff is a part of a table's definition, as each side declares it.
	StructureDiff = drift.StructureDiff
	// StructureKind is a part of a table's definition, such as its primary key.
	StructureKind = drift.StructureKind
)

// Set operations and merges. Package [combine] describes them.
type (
	// Operation is datasets and the way to [Combine] them.
	Operation = combine.Operation
	// Mode is a way to combine datasets into one result.
	Mode = combine.Mode
	// Combination is the result of an [Operation].
	Combination = combine.Combination
	// Comparison sums up a [Combination].
	Comparison = combine.Comparison
	// Stats counts what a [Combination] holds.
	Stats = combine.Stats
	// Conflict is a field on which the records of a merge disagree.
	Conflict = combine.Conflict
)

// The modes.
const (
	ModeAdded     = combine.ModeAdded
	ModeRemoved   = combine.ModeRemoved
	ModeDiff      = combine.ModeDiff
	ModeAnalyze   = combine.ModeAnalyze
	ModeIntersect = combine.ModeIntersect
	ModeUnion     = combine.ModeUnion
	ModeMerge     = combine.ModeMerge
)

// Combine reads the datasets of an operation. The caller closes the result.
func Combine(ctx context.Context, op Operation, tuning Tuning) (*Combination, error) {
	return combine.Read(ctx, op, tuning)
}
