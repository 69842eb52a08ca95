package sqltable

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Divider is a dialect that can read a table in the order in which it is stored, a piece in each statement.
type Divider interface {
	// Storage says how a view's rows are stored.
	Storage(ctx context.Context, s *Session, v *View) (Storage, error)
	// FromPartitions returns a FROM item for the view's columns in some of [Storage.Partitions].
	FromPartitions(v *View, names []string) string
	// SnapshotSQL returns the statements that make several reads see one moment.
	SnapshotSQL() SnapshotSQL
}

// Storage is the ways in which a view can be divided. The zero Storage has none.
type Storage struct {
	// Version changes whenever rows may have moved in a way that a snapshot does not hide, as when the table is
	// rewritten or gains a partition.
	Version string
	// Partitions is set where they can be read by themselves.
	Partitions []Partition
	// Pages is the number of the table's pages, or of those of its largest partition.
	Pages int64
	// InPages, if set, returns the condition for the rows that lie in the pages from one up to another. For to, 0
	// is the end.
	InPages func(from, to int64) string
	// ByPrimaryKey is set where the primary key alone decides where a row is stored.
	ByPrimaryKey bool
	// NoSnapshots is set for a table that a transaction does not see as of one moment.
	NoSnapshots bool
}

// Partition is one partition of a table.
type Partition struct {
	// Name is in SQL.
	Name  string
	Pages int64
}

// maxPiecePartitions bounds the time that the server spends planning one statement, and the locks that it takes.
const maxPiecePartitions = 256

// piece is the rows that one statement reads: those of a FROM item that pass a condition, which may be empty.
type piece struct{ from, condition string }

// division is pieces that hold each of a view's rows once. It is safe for concurrent use.
type division struct {
	storage Storage
	mu      sync.Mutex
	pieces  []piece
	// next, unless it is nil, finds the piece that follows those known, and reports whether that is the last.
	next func(ctx context.Context) (p piece, last bool, err error)
}

// whole returns the division into one piece.
func (v *View) whole(storage Storage) *division {
	return &division{storage: storage, pieces: []piece{{from: v.From}}}
}

func (d *division) isWhole() bool { return len(d.pieces) == 1 && d.next == nil }

// at returns piece i, and false past the last.
func (d *division) at(ctx context.Context, i int) (piece, bool, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for i >= len(d.pieces) && d.next != nil {
		p, last, err := d.next(ctx)
		if err != nil {
			return p, false, err
		}
		d.pieces = append(d.pieces, p)
		if last {
			d.next = nil
		}
	}
	if i >= len(d.pieces) {
		return piece{}, false, nil
	}
	return d.pieces[i], true, nil
}

// pieceCount is the number of statements that the options ask for.
func pieceCount(options dataset.PassOptions) int64 {
	if options.StatementRows <= 0 {
		return 1
	}
	return max((options.Rows+options.StatementRows/2)/options.StatementRows, 1)
}

// divide returns pieces of about the size that the options ask for, as far as the storage allows.
func (v *View) divide(storage Storage, options dataset.PassOptions) *division {
	count := pieceCount(options)
	if count == 1 {
		return v.whole(storage)
	}
	var pages int64
	for _, p := range storage.Partitions {
		pages += p.Pages
	}
	piecePages := pages/count + 1
	clustered := v.primaryKeyReader(storage)
	d := &division{storage: storage}
	switch {
	case len(storage.Partitions) > 0 && (clustered == nil || storage.Pages <= 2*piecePages):
		d.pieces = v.partitionPieces(storage, piecePages)
	case clustered != nil:
		d.next = clustered.keyPieces(options.StatementRows)
	default:
		d.pieces = pagePieces(storage, v.From, storage.Pages, storage.Pages/count+1)
	}
	return d
}

// partitionPieces puts small partitions together, and cuts large ones by their pages.
func (v *View) partitionPieces(storage Storage, piecePages int64) (pieces []piece) {
	divider := v.Dialect().(Divider)
	var names []string
	var pages int64
	for i, p := range storage.Partitions {
		if p.Pages > piecePages {
			from := divider.FromPartitions(v, []string{p.Name})
			pieces = append(pieces, pagePieces(storage, from, p.Pages, piecePages)...)
		} else {
			names, pages = append(names, p.Name), pages+p.Pages
		}
		if pages >= piecePages || len(names) == maxPiecePartitions || i == len(storage.Partitions)-1 && names != nil {
			pieces = append(pieces, piece{from: divider.FromPartitions(v, names)})
			names, pages = nil, 0
		}
	}
	return pieces
}

// pagePieces cuts a FROM item by its pages. The last piece has no end, since the table may have grown.
func pagePieces(storage Storage, from string, pages, piecePages int64) (pieces []piece) {
	if storage.InPages == nil || pages <= piecePages {
		return []piece{{from: from}}
	}
	var start int64
	for ; start+piecePages < pages; start += piecePages {
		pieces = append(pieces, piece{from, storage.InPages(start, start+piecePages)})
	}
	return append(pieces, piece{from, storage.InPages(start, 0)})
}

// primaryKey returns the columns of the primary key, or nil.
func (v *View) primaryKey() (columns []*Column) {
	if len(v.Relation.Indexes) > 0 && v.Relation.Indexes[0].Primary {
		for _, name := range v.Relation.Indexes[0].Columns {
			columns = append(columns, v.Relation.Column(name))
		}
	}
	return columns
}

// primaryKeyReader returns a reader of all the table's rows along its primary key, or nil unless that is the order in
// which they are stored, and literals can bound it.
func (v *View) primaryKeyReader(storage Storage) *rangeReader {
	all := *v
	all.Filter, all.Key = "", v.primaryKey()
	unordered := slices.ContainsFunc(all.Key, func(c *Column) bool { return c.Orders == nil })
	if !storage.ByPrimaryKey || all.Key == nil || unordered || !v.Relation.Indexes[0].Ordered {
		return nil
	}
	return all.rangeReaders()[0]
}

// keyPieces returns a [division.next] for ranges of the reader's key. A range's end is looked for just before the
// range is read, so its pages are still in the server's cache by then.
func (r *rangeReader) keyPieces(rows int64) func(context.Context) (piece, bool, error) {
	var from value.Cells
	return func(ctx context.Context) (piece, bool, error) {
		after, err := r.bound(from)
		if err != nil {
			return piece{}, false, err
		}
		var to value.Cells
		statement := fmt.Sprintf("%s LIMIT 1 OFFSET %d", r.Ordered(Reads(r.Key), r.After(after)), rows)
		err = r.stream(ctx, statement, r.Key, func(key value.Cells) error {
			to = bytes.Clone(key)
			return nil
		})
		if err != nil {
			return piece{}, false, err
		}
		bounds, err := r.bounds(dataset.Range{From: from, To: to})
		if errors.Is(err, dataset.ErrBound) {
			bounds, to = Bounds{From: after}, nil
		}
		from = to
		return piece{r.From, r.Within(bounds)}, to == nil, nil
	}
}

// keysStayPut reports whether no write can take the row of a key from one piece to another.
func (v *View) keysStayPut(storage Storage) bool {
	return storage.ByPrimaryKey && v.primaryKey() != nil && v.keyHas(v.Relation.Indexes[0].Columns)
}
