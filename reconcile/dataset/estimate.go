package dataset

import "context"

// Estimator is a dataset whose server can tell what reading it would take, without reading it.
type Estimator interface {
	// Estimate returns the zero Estimate where the server does not tell.
	Estimate(ctx context.Context, sel Selection) (Estimate, error)
	// Bandwidth measures the bytes per second that arrive from the server, by a transfer of at most about limit bytes.
	// It returns 0 where there is no link to measure. The datasets of one database share the result.
	Bandwidth(ctx context.Context, limit int64) (float64, error)
}

// Estimate is what a server expects of a selection. It may be far off, and so decides only how a pair is read. A
// number that is not known is 0.
type Estimate struct {
	// Rows is the number of selected rows, and RowBytes the size of one.
	Rows, RowBytes int64
	// TableRows is the number of rows before the filter.
	TableRows int64
	// Examined is the number of rows that the server reads to find the selected ones. An index on the filter's columns
	// makes it less than TableRows, and a join makes it more than Rows.
	Examined int64
	// FilterOnKey is set where that index is the key's.
	FilterOnKey bool
	// TableBytes is the size of the table's pages, and CacheBytes that of the server's cache of pages.
	TableBytes, CacheBytes int64
	// Server is the same for two datasets that share that cache.
	Server string
	// Scatter is the share of the rows, from 0 to 1, that lie in another page than the row with the preceding key.
	Scatter float64
	// Partitions is the number of the table's partitions, and PartitionsPerRange the number of them that must be
	// searched for a short range of keys.
	Partitions, PartitionsPerRange int
}
