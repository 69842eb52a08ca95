package dataset

import (
	"context"

	"github.com/reconcile/reconcile/reconcile/value"
)

// Computer is a dataset whose server can compute further columns.
type Computer interface {
	// Compute returns the dataset with a column for each SQL expression, by name. The expressions see only the
	// dataset's own columns. One that has the name of such a column takes its place.
	Compute(expressions map[string]string) Dataset
}

// Matcher is a dataset that can spell a filter for given values.
type Matcher interface {
	// Matching returns an SQL condition for the rows whose columns hold exactly one of some tuples, whatever their
	// collation. The values may come from another dataset: one that its column cannot hold matches nothing.
	// The error wraps [errors.ErrUnsupported] if no condition can be exact for a column.
	Matching(ctx context.Context, columns []string, tuples []value.Cells) (string, error)
}

// Composite is a dataset whose rows are those of others, its shards, to which it may add constant columns.
type Composite interface {
	Shards() []Shard
	// Constants tells which of some columns are constant in every shard. It needs [Dataset.Describe] to have
	// succeeded.
	Constants(columns []string) Constants
	// TakeRowCounts returns the number of each shard's rows that have been scanned, hashed or fetched by ranges since
	// the last call. A row counts once.
	TakeRowCounts() []int64
}

// Shard is one of the datasets of a [Composite].
type Shard struct {
	// Name labels the shard in results.
	Name string
	// Dataset has the shard's rows, in the composite's columns. Base is the table, query or file that they come from.
	Dataset, Base Dataset
	// MinRows, if set, is the fewest rows that it may have. Without it, one that is empty stops deletes.
	MinRows *int64
}

// Constants is some columns that have one value in each shard of a [Composite].
type Constants struct {
	// Positions holds their places among the columns that were asked about.
	Positions []int
	// Values has, for each shard, a cell for each of them.
	Values []value.Cells
}

// Bases returns the tables, queries or files that a dataset is made of: those of its shards, or else itself.
func Bases(d Dataset) []Dataset {
	composite, ok := d.(Composite)
	if !ok {
		return []Dataset{d}
	}
	var all []Dataset
	for _, m := range composite.Shards() {
		all = append(all, m.Base)
	}
	return all
}
