package dataset

import (
	"context"
	"errors"

	"github.com/reconcile/reconcile/reconcile/value"
)

// Bucketer is a dataset whose server can divide its rows among buckets, and sum the hashes of each bucket's rows. That
// needs no index, order or key.
type Bucketer interface {
	// Bucket returns readers for the receiver and for peer. On each side, all the rows of one key fall in one bucket.
	// So do equal rows, where there is no key.
	Bucket(
		ctx context.Context, sel Selection, peer Dataset, peerSel Selection, options BucketOptions,
	) (Bucketing, error)
}

// BucketOptions says how rows are to be divided among buckets.
type BucketOptions struct {
	// Count is the number of buckets, and RowsEach about how many rows each will hold.
	Count    int
	RowsEach int64
	// Domains has, for each column, the terms on which its values are compared.
	Domains []value.Domain
}

// Bucketing is a source and a target that are ready to be read by the same buckets.
type Bucketing struct {
	// Readers are the source's and the target's. They are nil where the sides cannot be compared by buckets.
	Readers [2]BucketReader
	// Undivided is set where no column can choose a row's bucket, so that all the rows are in one.
	Undivided bool
	// Why tells a person why there are no Readers, or why they are Undivided.
	Why string
	// Repeated returns the buckets in which one of the sides has several rows of one key. It is nil where a bucket
	// whose digests agree cannot have any.
	Repeated func(ctx context.Context) ([]int, error)
	// InSnapshots calls read, during which each reader sees its table as it was at one moment. It is for a pair with
	// no key, in which an update can take a row from a bucket that differs to one that was found equal.
	InSnapshots func(ctx context.Context, read func() error) error
}

// BucketReader reads one side of a [Bucketing]. Each call is one pass over the table, in the order in which it is
// stored, and meets every key once whatever is written meanwhile. Calls do not overlap.
type BucketReader interface {
	// Digests returns a digest for each bucket.
	Digests(ctx context.Context, options PassOptions) ([]BucketDigest, error)
	// Fetch passes the rows of some buckets to sink, in any order.
	Fetch(ctx context.Context, options PassOptions, buckets []int, sink Sink) error
}

// BucketDigest is the number of a bucket's rows, and the sum of their salted hashes modulo 2^64. Two that are equal
// prove that the buckets hold equal rows.
type BucketDigest struct {
	Rows int64
	Sum  uint64
}

// PassOptions say how a pass over a table is to be divided among statements.
type PassOptions struct {
	// Rows estimates the rows of the table, and StatementRows is how many one statement should read. With a
	// StatementRows of 0, one reads them all.
	Rows, StatementRows int64
	// Helpers is the number of statements that may run beside the caller's own. Each runs inside WithWorker, which
	// waits until the run has a worker to spare.
	Helpers    int
	WithWorker func(ctx context.Context, work func() error) error
	// Hashed, if set, is called after each statement of [BucketReader.Digests] with the number of its rows. The next
	// statement waits for it.
	Hashed func(ctx context.Context, rows int64) error
}

// ErrSnapshotLost marks a pass that could not go on seeing a table as it was when the pass began, as after the table
// was rewritten. Such an error is also an [ErrTransient].
var ErrSnapshotLost = errors.New("the snapshot was lost")
