package repair

import (
	"encoding/binary"
	"hash/maphash"
	"math"
	"slices"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/diff"
	"github.com/reconcile/reconcile/reconcile/internal/extsort"
	"github.com/reconcile/reconcile/reconcile/value"
)

// maxOrderedRows bounds the memory that ordering rows takes.
// Past it, rows that come before their parents wait for a later round.
const maxOrderedRows = 2_000_000

// inOrder visits the pass's findings so that a table's foreign keys
// to itself hold: parents are inserted first and deleted last. No finding refers to another
// of its level. Each is valid during its visit.
func (p *writePass) inOrder(findings *extsort.Sorter, visit func(f *diff.Row, level uint32) error) error {
	status := repairs[p.operation]
	each := func(visit func(*diff.Row) error) error {
		return diff.EachRow(findings, func(f *diff.Row) error {
			if f.Status == status {
				return visit(f)
			}
			return nil
		})
	}
	if len(p.table.info.SelfReferences) == 0 || p.operation == dataset.Update || findings.Len() > maxOrderedRows {
		return each(func(f *diff.Row) error { return visit(f, 0) })
	}
	parents, err := p.findParents(each)
	if err != nil {
		return err
	}
	ordered := p.table.env.Memory.NewSorter()
	defer ordered.Reset()
	var key, encoded []byte
	levels := heights(parents)
	err = each(func(f *diff.Row) error {
		level := levels[ordered.Len()]
		if p.operation == dataset.Insert {
			level = ^level
		}
		key, encoded = append(binary.BigEndian.AppendUint32(key[:0], level), f.Key...), f.AppendTo(encoded[:0])
		return ordered.Add(key, encoded)
	})
	if err == nil {
		err = ordered.Finish()
	}
	if err != nil {
		return err
	}
	var found diff.Row
	return ordered.Each(func(t extsort.Record) error {
		found.Decode(t.Key()[4:], t.Cells())
		return visit(&found, binary.BigEndian.Uint32(t.Key()))
	})
}

// findParents returns, by link and then by row, the number of the row referred to, or -1.
// Values are matched by a hash, since a wrong order costs no more than another round.
func (p *writePass) findParents(each func(func(*diff.Row) error) error) ([][]int32, error) {
	seed, key := maphash.MakeSeed(), []byte(nil)
	hash := func(row value.Cells, positions, like []int) uint64 {
		key = key[:0]
		for n, i := range positions {
			v := row.At(i)
			if v.Kind == value.Null {
				return 0
			}
			key = p.table.exact.Columns[like[n]].Domain().AppendKey(key, v)
		}
		return maphash.Bytes(seed, key)
	}
	parents := make([][]int32, len(p.table.info.SelfReferences))
	for n, link := range p.table.info.SelfReferences {
		var refers []uint64
		rows := map[uint64]int32{}
		err := each(func(f *diff.Row) error {
			rows[hash(f.AnyRow(), link.To, link.To)] = int32(len(refers))
			refers = append(refers, hash(f.AnyRow(), link.From, link.To))
			return nil
		})
		if err != nil {
			return nil, err
		}
		for row, referred := range refers {
			parent, found := rows[referred]
			if !found || referred == 0 || int(parent) == row {
				parent = -1
			}
			parents[n] = append(parents[n], parent)
		}
	}
	return parents, nil
}

// heights returns the length of each row's longest line of descendants. Rows in
// or above a cycle share the greatest, so that one statement can take them together.
func heights(parents [][]int32) []uint32 {
	height, children := make([]uint32, len(parents[0])), make([]int32, len(parents[0]))
	for _, parent := range slices.Concat(parents...) {
		if parent >= 0 {
			children[parent]++
		}
	}
	var ready []int32
	for row, n := range children {
		if n == 0 {
			ready = append(ready, int32(row))
		}
	}
	for i := 0; i < len(ready); i++ {
		for _, link := range parents {
			if parent := link[ready[i]]; parent >= 0 {
				height[parent] = max(height[parent], height[ready[i]]+1)
				children[parent]--
				if children[parent] == 0 {
					ready = append(ready, parent)
				}
			}
		}
	}
	for row, n := range children {
		if n > 0 {
			height[row] = math.MaxUint32
		}
	}
	return height
}
