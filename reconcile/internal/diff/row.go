package diff

import (
	"encoding/binary"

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
	// Rows is nil for the side that lacks the row.
	Rows [2]value.Cells
}

// AppendTo encodes all but the key, to serve as a record's cells.
func (f *Row) AppendTo(dst []byte) []byte {
	var repeated byte
	if f.Repeated {
		repeated = 1
	}
	dst = binary.AppendUvarint(append(dst, byte(f.Status), repeated), uint64(f.Earlier))
	dst = binary.AppendUvarint(dst, uint64(len(f.Rows[mapping.Source])))
	return append(append(dst, f.Rows[mapping.Source]...), f.Rows[mapping.Target]...)
}

// DecodeRow returns the finding that [Row.AppendTo] has encoded. It shares the bytes.
func DecodeRow(key, encoded []byte) (f Row) {
	f.Decode(key, encoded)
	return f
}

// Decode is [DecodeRow] in place.
func (f *Row) Decode(key, encoded []byte) {
	f.Key, f.Status, f.Repeated, f.Rows = key, drift.Kind(encoded[0]), encoded[1] == 1, [2]value.Cells{}
	earlier, skip := binary.Uvarint(encoded[2:])
	size, width := binary.Uvarint(encoded[2+skip:])
	rows := encoded[2+skip+width:]
	f.Earlier = int64(earlier)
	if f.Status != drift.Extra {
		f.Rows[mapping.Source] = rows[:size:size]
	}
	if f.Status != drift.Missing {
		f.Rows[mapping.Target] = rows[size:]
	}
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
	*buffer = f.AppendTo((*buffer)[:0])
	return s.Add(f.Key, *buffer)
}

// EachRow visits the findings in a sorter, in key order. Each is valid during its visit.
func EachRow(s *extsort.Sorter, visit func(*Row) error) error {
	var f Row
	return s.Each(func(r extsort.Record) error {
		f.Decode(r.Key(), r.Cells())
		return visit(&f)
	})
}

// KeysOf returns the keys of the findings in a sorter. total is the number of keys that are to be read over all
// calls, which decides between lookups and a scan.
func KeysOf(s *extsort.Sorter, total int64) load.Keys {
	return load.Keys{Count: s.Len(), Total: total, Each: func(visit func([]byte, value.Cells) error) error {
		return EachRow(s, func(f *Row) error { return visit(f.Key, f.AnyRow()) })
	}}
}
