package reconcile

import (
	"encoding/binary"
	"hash/maphash"
	"maps"
	"math"
	"slices"

	"github.com/reconcile/reconcile/reconcile/value"
)

// orderTables links the repairs, and returns the order in which their tables are written: two stages, each
// a list of levels, parents first. The tables of one level can be written at once.
//
// The first stage has the tables with triggers, one to a level, and their ancestors. A table that a
// trigger fills thus comes later and is not filled twice, and the number of workers changes no result.
func orderTables(comparisons []*comparison) (stages [2][][]*comparison) {
	parents := linkTables(comparisons)
	early, before := map[*comparison]bool{}, maps.Clone(parents)
	for _, c := range comparisons {
		if !c.repair.traits.Triggered {
			continue
		}
		ancestors := map[*comparison]int{}
		depth(c, parents, ancestors)
		for ancestor := range ancestors {
			early[ancestor] = true
		}
		for _, other := range comparisons {
			if _, needed := ancestors[other]; !needed && slices.Contains(c.repair.traits.TriggerTargets, other.repair.traits.Name) {
				before[other] = append(slices.Clone(before[other]), c)
			}
		}
	}
	var levels [][]*comparison
	depths := map[*comparison]int{}
	for _, c := range comparisons {
		level := depth(c, before, depths)
		levels = append(levels, make([][]*comparison, max(level+1-len(levels), 0))...)
		levels[level] = append(levels[level], c)
	}
	for _, level := range levels {
		for _, c := range level {
			if early[c] {
				stages[0] = append(stages[0], []*comparison{c})
			}
		}
		stages[1] = append(stages[1], slices.DeleteFunc(level, func(c *comparison) bool { return early[c] }))
	}
	return stages
}

// linkTables sets each repair's links, and returns the tables that each refers to by a foreign key.
func linkTables(comparisons []*comparison) map[*comparison][]*comparison {
	parents := map[*comparison][]*comparison{}
	refers := func(child, parent *repair) bool { return slices.Contains(child.traits.Parents, parent.traits.Table) }
	for _, c := range comparisons {
		r := c.repair
		for _, other := range comparisons {
			if other.repair.traits.Database != r.traits.Database {
				continue
			}
			if other != c && refers(r, other.repair) {
				parents[c] = append(parents[c], other)
			}
			// A trigger may look at any table.
			if other == c || r.traits.Triggered || refers(r, other.repair) || refers(other.repair, r) {
				r.linked = append(r.linked, other.repair)
			}
		}
	}
	return parents
}

// depth returns the length of the longest chain of tables that must come before one, and notes it
// in known for that table and for all of those. A cycle is cut where it closes.
func depth(c *comparison, before map[*comparison][]*comparison, known map[*comparison]int) int {
	if found, ok := known[c]; ok {
		return found
	}
	known[c] = 0
	for _, other := range before[c] {
		known[c] = max(known[c], depth(other, before, known)+1)
	}
	return known[c]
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
