package dataset

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/reconcile/reconcile/reconcile/value"
)

// Dataset is a table, a query or a file. Its methods may be called from several goroutines at once. The package's
// comment lists the optional interfaces that it may also implement.
type Dataset interface {
	// String is the dataset's address, with no secret in it.
	String() string
	// Describe returns the schema, or an error that wraps [ErrAbsent] if there is no such table.
	Describe(ctx context.Context) (Schema, error)
	// Scan passes every selected row to sink, in any order for a table and in
	// file order for a file. It returns nil only if it has read them all. An error
	// from sink is returned wrapped, with the row's place where the dataset knows it.
	Scan(ctx context.Context, sel Selection, sink Sink) error
}

// Sink receives one row, with a cell for each selected column. The cells are
// valid only during the call, and calls do not overlap.
type Sink func(value.Cells) error

// Selection is the part of a dataset to read.
type Selection struct {
	// Columns are names as the dataset's [Schema] spells them.
	Columns []string
	// Key holds the positions in Columns of the key. It is empty when whole rows are matched.
	Key []int
	// Where is the user's SQL condition. A dataset that cannot apply one fails.
	Where string
	// Pinned names the columns to which Where allows only one value each. An index then serves the key without them.
	Pinned []string
	// Since, if set, narrows the rows to those whose time in a column is at or after a cutoff.
	// The column is spelt as in the [Schema]. Only a [Zoned] dataset is asked for this.
	Since *Window
	// OwnRows leaves out the rows of the tables that inherit from this one.
	OwnRows bool
	// Secret is set when a column is masked: errors must then quote no value.
	Secret bool
}

// Schema describes a dataset.
type Schema struct {
	// Name is the table's name without its schema, or the file's stem.
	Name string
	// Identity is the same for two datasets exactly when they are one table or
	// file, however each is addressed. It is empty for a query.
	Identity string
	// Generation changes when the table is truncated or rewritten, or another takes its name, as far as the engine
	// tells.
	Generation string
	Columns    []Column
	// Indexes lists the valid, whole-table indexes on plain columns, the primary key first.
	Indexes []Index
	// Rows estimates the number of rows, for progress and planning. It is 0 when unknown.
	Rows int64
	// RowBytes estimates a row's size, for the first statements of a run. It is 0 when unknown.
	RowBytes int64
	// FindLimit is the number of keys past which one scan costs less than [Finder.Find]. It is 0 where there is none.
	FindLimit int64
	// Inherited is set for a table that also shows the rows of other tables, which its indexes do not cover.
	Inherited bool
	// Descendants has the tables whose rows this one shows: those that inherit from it, or else its partitions.
	Descendants []Descendant
	// PartGenerations has, by its name, a Generation for each table that stores some of the dataset's rows for it.
	PartGenerations map[string]string
	// Static is set for a dataset that does not change during a run: a file.
	Static bool
	// PartlyStatic is set for a dataset of which some shards are files, and some are not.
	PartlyStatic bool
	// Overlapping is set for a [Composite] whose shards may share a key, though each has a unique index on it.
	Overlapping bool
	// Inputs has, for each column that is computed or renamed, the names of the columns that its values may come from.
	// The name * stands for any.
	Inputs map[string][]string
	// Positional is the number of columns of a file without a header. They come first, and are paired by position.
	Positional int
	// AssumedHeader is set for a file whose first row is taken for its header, although nothing sets it apart from the
	// rows below. It has each column's cell of that row, as it is written.
	AssumedHeader []string
	// Repeats has the heading of each column of a file that was numbered, as name_2, since an earlier one has it too.
	Repeats map[string]string
	// DecimalComma is set for a file that may write numbers with a decimal comma, such as 1,5. An example is a CSV
	// file whose fields are separated by semicolons.
	DecimalComma bool
	// MixedSeparators is set for several files of which only some have DecimalComma. The numbers of one then say
	// nothing of those of another.
	MixedSeparators bool
	// EmptyPart names a file of 0 bytes in a folder or a glob. Its rows may have been lost, so nothing is deleted.
	EmptyPart string
	// Warnings are shown with the result.
	Warnings []string
}

// Family returns the table and its descendants, which are all the tables that hold its rows.
func (s Schema) Family() []Descendant {
	return append([]Descendant{{Name: s.Name, Identity: s.Identity}}, s.Descendants...)
}

// SharesRows reports whether two datasets are one table, or one of them holds some of the other's rows.
func (s Schema) SharesRows(other Schema) bool {
	holds := func(a, b Schema) bool {
		return slices.ContainsFunc(a.Family(), func(t Descendant) bool { return t.Identity == b.Identity })
	}
	return s.Identity != "" && (holds(s, other) || holds(other, s))
}

// Descendant is a partition of a table, or a table that inherits from it.
type Descendant struct {
	// Name and Identity are those of its [Schema].
	Name, Identity string
}

// Column is one column of a dataset. A cell's kind may differ from its
// column's where the dataset does not enforce types, as in SQLite and in files.
type Column struct {
	Name     string
	Type     value.Type
	Nullable bool
	// Generated columns are computed by the engine and cannot be written.
	Generated bool
	// HasDefault is set when an insert may leave the column out, auto-numbering included.
	HasDefault bool
	// LackedBy names a file of a folder or a glob that has rows but not this column, which is NULL in them.
	LackedBy string
}

// Index is an index or a key constraint.
type Index struct {
	Columns []string
	// Primary implies Unique.
	Primary, Unique bool
}

// Finder is a dataset that can look rows up by key.
type Finder interface {
	// CanFind reports whether Find is served by an index, and finds every row
	// whose key equals a given one by value.
	CanFind(ctx context.Context, sel Selection) (bool, error)
	// Find passes to sink, once each, the selected rows that have one of the keys.
	// It may pass other rows too. A key holds a cell for each of sel.Key, may hold
	// NULLs, and may come from another dataset: one that the columns cannot hold matches nothing.
	Find(ctx context.Context, sel Selection, keys []value.Cells, sink Sink) error
}

// RowCounter is a dataset that can count rows without sending them.
type RowCounter interface {
	// Count returns the number of rows that [Dataset.Scan] would pass for the selection.
	Count(ctx context.Context, sel Selection) (int64, error)
}

// Alterable is a dataset whose definition can change during a run.
type Alterable interface {
	// Altered reports whether the columns or a generation are no longer those that Describe gave, by a look at the
	// catalogue that is no older than asOf. If so, Describe gives the new ones from then on.
	Altered(ctx context.Context, asOf time.Time) (bool, error)
}

// Zoned is a dataset that evaluates filters in a time zone.
type Zoned interface {
	// Instant converts a wall-clock time in that zone to a point in time. The wall-clock time is passed as if it
	// were in UTC.
	Instant(ctx context.Context, clock time.Time) (time.Time, error)
	// ZoneEffect tells how the dataset's time zones affect the span of time that an SQL condition selects.
	ZoneEffect(ctx context.Context, condition string) (ZoneEffect, error)
}

// LocalClock is a [Zoned] dataset that may take a column's times as local for a [Window], yet reads them as spelt.
type LocalClock interface {
	// CutoffOffset returns how far that local time is ahead of UTC at the cutoff. It is 0 for any other column.
	CutoffOffset(ctx context.Context, window Window) (time.Duration, error)
}

// ZoneEffect is how far time zones shift the times in a condition.
type ZoneEffect struct {
	// Shift is the same for two datasets on which the condition selects the same span.
	// It is empty where the zones make no difference.
	Shift string
	// Zones names the zones for a person.
	Zones string
}

// Range is the rows with From <= key < To, as the server compares them, and
// with no NULL in the key. A nil bound is open.
type Range struct {
	From, To value.Cells
	// Nulls replaces the bounds: the range is the rows with a NULL in their key.
	Nulls bool
}

// Chunker is a dataset that can be read by key ranges.
type Chunker interface {
	// Chunk returns readers for the receiver and for peer, such that rows with
	// equal keys always fall in the same [Range] on both.
	Chunk(ctx context.Context, sel Selection, peer Dataset, peerSel Selection) (Chunking, error)
}

// Chunking is a source and a target that are ready to be read by the same key ranges.
type Chunking struct {
	// Readers are the source's and the target's. They are nil where ranges would not be safe or not use an index.
	Readers [2]RangeReader
	// Digests is set when the readers' digests can be compared with each other.
	Digests bool
	// DigestBoth, if set, gives the source's and the target's digests in place of the readers. It is for a source whose
	// shards each have their own way of hashing, so that the target's digests depend on the source's.
	DigestBoth func(ctx context.Context, ranges []Range, chunkRows int) ([2][]Digest, error)
	// KeyOrder holds the positions in the key of its columns, in the order in which they sort the ranges.
	KeyOrder []int
	// InValueOrder is set when the servers order keys as [value.Domain.AppendKey] does, and not by a collation.
	InValueOrder bool
	// Why tells a person why there are no Readers or no Digests, and what would change that.
	Why string
	// Joinable is set when there are no Readers, but [Joiner.Join] would accept the pair.
	Joinable bool
}

// RangeReader reads one side of a [Chunking]. Each call is one short transaction.
// Ranges are given in ascending order, and often adjoin.
type RangeReader interface {
	// Boundaries returns up to n ascending keys greater than after, about chunkRows rows apart, to serve as the
	// bounds of ranges. A nil after is the start of the table. It returns none when at most chunkRows rows are left.
	Boundaries(ctx context.Context, after value.Cells, chunkRows, n int) ([]value.Cells, error)
	// Digests returns a digest for each range. Each range is expected to hold about chunkRows rows.
	Digests(ctx context.Context, ranges []Range, chunkRows int) ([]Digest, error)
	// Fetch passes the rows of all the ranges to sink, in any order.
	Fetch(ctx context.Context, ranges []Range, sink Sink) error
}

// Digest is the row count and the checksum of a range. Two digests with the same Rows and the same non-empty Sum
// prove that the ranges hold equal rows.
type Digest struct {
	Rows int64
	// Bytes is about the size of those rows, and 0 when unknown.
	Bytes int64
	// Sum is empty when the server could not hash the range whole.
	Sum string
	// Keys is set where the rows are only an integer key, and the digest shows them all. They need not be fetched.
	Keys KeySet
}

// Proves reports whether two digests prove their ranges equal.
func (d Digest) Proves(other Digest) bool {
	return d.Sum != "" && d.Sum == other.Sum && d.Rows == other.Rows
}

// Joiner is a dataset in a query cluster, such as Trino, which can join it to another so
// that equal rows need not be sent.
type Joiner interface {
	// Join prepares the join with peer. It returns nil where peer is not in the same cluster, or the cluster cannot
	// match their keys.
	Join(ctx context.Context, sel Selection, peer Dataset, peerSel Selection) (ClusterJoin, error)
}

// ClusterJoin runs a join in a cluster. It returns the number of keys that have
// one row on each side and are proved equal there, and passes every row of
// every other key to the source's and the target's sink.
// It calls progress with the rows read so far.
type ClusterJoin func(ctx context.Context, sinks [2]Sink, progress func(rows int64)) (equal int64, err error)

var (
	// ErrAbsent marks a table that does not exist.
	ErrAbsent = errors.New("no such table")
	// ErrTransient marks a failure that may pass, such as a lost connection. The read is tried again.
	ErrTransient = errors.New("temporary failure")
	// ErrBound marks a range bound that a [RangeReader] cannot express exactly. The pair is scanned instead.
	ErrBound = errors.New("a key cannot serve as a range bound")
)

// ColumnNames returns the names of some columns.
func ColumnNames(columns []Column) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	return names
}
