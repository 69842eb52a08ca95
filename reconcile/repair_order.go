package reconcile

import (
	"encoding/binary"
	"hash/maphash"
	"math"
	"slices"

	"github.com/reconcile/reconcile/reconcile/value"
)

// orderTables links the repairs by their foreign keys, and returns them in levels, parents first.
func orderTables(comparisons []*comparison) (levels [][]*comparison) {
	type name struct{ database, table string }
	byName := map[name][]*repair{}
	for _, c := range comparisons {
		own := name{c.repair.traits.Database, c.repair.traits.Table}
		byName[own] = append(byName[own], c.repair)
	}
	var place func(r *repair) int
	place = func(r *repair) int {
		if r.linked != nil && slices.Contains(r.linked, r) {
			return r.depth // Placed already, or met again in a cycle.
		}
		r.linked = append(r.linked, r)
		for _, table := range r.traits.Parents {
			for _, parent := range byName[name{r.traits.Database, table}] {
				if !slices.Contains(r.linked, parent) {
					r.linked, parent.linked = append(r.linked, parent), append(parent.linked, r)
					r.depth = max(r.depth, place(parent)+1)
				}
			}
		}
		return r.depth
	}
	for _, c := range comparisons {
		depth := place(c.repair)
		levels = append(levels, make([][]*comparison, max(depth+1-len(levels), 0))...)
		levels[depth] = append(levels[depth], c)
	}
	return levels
}

// mostOrdered bounds the memory that ordering rows takes. Past it, rows that come before their parents wait for a later round.
const mostOrdered = 2_000_000

// inOrder visits the step's findings in a spool so that a table's foreign keys
// to itself hold: parents are inserted first and deleted last. No finding refers to another
// of its level. Each is valid during its visit.
func (s *step) inOrder(spool *sorter, visit func(f *finding, level uint32) error) error {
	var found finding
	each := func(visit func(*finding) error) error {
		return spool.each(func(r record) error {
			if found.decode(r.key(), r.cells()); found.status == s.kind {
				return visit(&found)
			}
			return nil
		})
	}
	if len(s.traits.SelfLinks) == 0 || s.kind == Changed || spool.count > mostOrdered {
		return each(func(f *finding) error { return visit(f, 0) })
	}
	parents, err := s.findParents(each)
	if err != nil {
		return err
	}
	ordered := s.env.memory.newSorter()
	defer ordered.reset()
	var key, encoded []byte
	levels := heights(parents)
	err = each(func(f *finding) error {
		level := levels[ordered.count]
		if s.kind == Missing {
			level = ^level
		}
		key, encoded = append(binary.BigEndian.AppendUint32(key[:0], level), f.key...), f.appendTo(encoded[:0])
		return ordered.add(key, encoded)
	})
	if err == nil {
		err = ordered.finish()
	}
	if err != nil {
		return err
	}
	return ordered.each(func(r record) error {
		found.decode(r.key()[4:], r.cells())
		return visit(&found, binary.BigEndian.Uint32(r.key()))
	})
}

// findParents returns, by link and then by row, the number of the row referred to, or -1.
// Values are matched by a hash, since a wrong order costs no more than another round.
func (s *step) findParents(each func(func(*finding) error) error) ([][]int32, error) {
	seed, key := maphash.MakeSeed(), []byte(nil)
	hash := func(row value.Cells, positions, like []int) uint64 {
		key = key[:0]
		for n, i := range positions {
			v := row.At(i)
			if v.Kind == value.Null {
				return 0
			}
			key = s.exact.columns[like[n]].domain.AppendKey(key, v)
		}
		return maphash.Bytes(seed, key)
	}
	parents := make([][]int32, len(s.traits.SelfLinks))
	for n, link := range s.traits.SelfLinks {
		var refers []uint64
		rows := map[uint64]int32{}
		err := each(func(f *finding) error {
			rows[hash(f.anyRow(), link.To, link.To)] = int32(len(refers))
			refers = append(refers, hash(f.anyRow(), link.From, link.To))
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
				if children[parent]--; children[parent] == 0 {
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
