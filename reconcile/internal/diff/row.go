package diff

import (
	"encoding/binary"
	"slices"

	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/extsort"
	"github.com/reconcile/reconcile/reconcile/internal/load"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Row is a finding: a row or a pair of rows, with its status.
type Row struct {
	Key    []byte
	Status drift.Kind
	// Repeated is set when the key has more than one row on a side.
	Repeated bool
	// Earlier counts, where whole rows are matched, the copies that come before this missing one.
	Earlier int64
	// InFlight is set where all that differs kept changing on both sides. Where only some cells did, the row is
	// drift, and InFlightCells has their positions.
	InFlight      bool
	InFlightCells []int
	// Accepted is set for a row that differs, but is not drift.
	Accepted bool
	// Rows is nil for the side that lacks the row.
	Rows [2]value.Cells
}

// The flags of an encoded finding.
const (
	repeatedFlag byte = 1 << iota
	inFlightFlag
	acceptedFlag
)

// AppendTo encodes all but the key, to serve as a record's cells.
func (f *Row) AppendTo(dst []byte) []byte {
	return append(append(f.appendHead(dst), f.Rows[mapping.Source]...), f.Rows[mapping.Target]...)
}

// appendHead encodes what comes before the rows.
func (f *Row) appendHead(dst []byte) []byte {
	var flags byte
	if f.Repeated {
		flags |= repeatedFlag
	}
	if f.InFlight {
		flags |= inFlightFlag
	}
	if f.Accepted {
		flags |= acceptedFlag
	}
	dst = binary.AppendUvarint(append(dst, byte(f.Status), flags), uint64(f.Earlier))
	dst = binary.AppendUvarint(dst, uint64(len(f.InFlightCells)))
	for _, position := range f.InFlightCells {
		dst = binary.AppendUvarint(dst, uint64(position))
	}
	return binary.AppendUvarint(dst, uint64(len(f.Rows[mapping.Source])))
}

// DecodeRow returns the finding that [Row.AppendTo] has encoded. It shares the bytes.
func DecodeRow(key, encoded []byte) (f Row) {
	f.Decode(key, encoded)
	return f
}

// Decode is [DecodeRow] in place.
func (f *Row) Decode(key, encoded []byte) {
	flags, rows := encoded[1], encoded[2:]
	next := func() int {
		n, width := binary.Uvarint(rows)
		rows = rows[width:]
		return int(n)
	}
	*f = Row{
		Key: key, Status: drift.Kind(encoded[0]), Earlier: int64(next()),
		Repeated: flags&repeatedFlag != 0, InFlight: flags&inFlightFlag != 0, Accepted: flags&acceptedFlag != 0,
	}
	for range next() {
		f.InFlightCells = append(f.InFlightCells, next())
	}
	size := next()
	if f.Status != drift.Extra {
		f.Rows[mapping.Source] = rows[:size:size]
	}
	if f.Status != drift.Missing {
		f.Rows[mapping.Target] = rows[size:]
	}
}

// Changed appends the positions of the columns that differ, other than the cells in flight of a row that is drift.
func (f *Row) Changed(dst []int, comparer *mapping.Comparer) []int {
	if f.Status != drift.Changed {
		return dst
	}
	dst = comparer.Changed(dst, f.Rows[mapping.Source], f.Rows[mapping.Target])
	return slices.DeleteFunc(dst, func(i int) bool { return slices.Contains(f.InFlightCells, i) })
}

// AnyRow returns the source's row, or the target's where the source has none.
func (f *Row) AnyRow() value.Cells {
	if f.Rows[mapping.Source] != nil {
		return f.Rows[mapping.Source]
	}
	return f.Rows[mapping.Target]
}

// AddTo adds the finding to a sorter under its key. It encodes it in *buffer.
func (f *Row) AddTo(s *extsort.Sorter, buffer *[]byte) error {
	if source, target := f.Rows[mapping.Source], f.Rows[mapping.Target]; len(source)+len(target) > extsort.MaxBlock {
		return s.AddParts(f.Key, f.appendHead(nil), source, target)
	}
	*buffer = f.AppendTo((*buffer)[:0])
	return s.Add(f.Key, *buffer)
}

// EachRow visits the findings in a sorter, in key order. Each is valid during its visit.
func EachRow(s *extsort.Sorter, visit func(*Row) error) error {
	var f Row
	return s.Each(func(r extsort.Record) error {
		f.Decode(r.Key(), r.Cells())
		err := visit(&f)
		f.Rows = [2]value.Cells{} // Large rows would stay in memory beside the next.
		return err
	})
}

// KeysOf returns the keys of the findings in a sorter. total is the number of keys that are to be read over all
// calls, which decides between lookups and a scan.
func KeysOf(s *extsort.Sorter, total int64) load.Keys {
	return load.Keys{Count: s.Len(), Total: total, Each: func(visit func([]byte, value.Cells) error) error {
		return EachRow(s, func(f *Row) error { return visit(f.Key, f.AnyRow()) })
	}}
}
