package repair

import (
	"maps"
	"slices"
)

// orderTables links the repairs, and returns the order in which their tables are written: two stages, each
// a list of levels, parents first. The tables of one level can be written at once.
//
// The first stage has the tables with triggers and their ancestors, one to a level. A table that a
// trigger fills thus comes later and is not filled twice, and the number of workers changes no result.
func orderTables(tables []*Table) (stages [2][][]*Table) {
	parents := linkTables(tables)
	early, before := map[*Table]bool{}, maps.Clone(parents)
	for _, t := range tables {
		if !t.info.Triggered {
			continue
		}
		ancestors := map[*Table]int{}
		depth(t, parents, ancestors)
		for ancestor := range ancestors {
			early[ancestor] = true
		}
		for _, other := range tables {
			if _, needed := ancestors[other]; !needed && slices.Contains(t.info.TriggerTargets, other.info.Name) {
				before[other] = append(slices.Clone(before[other]), t)
			}
		}
	}
	var levels [][]*Table
	depths := map[*Table]int{}
	for _, t := range tables {
		level := depth(t, before, depths)
		levels = append(levels, make([][]*Table, max(level+1-len(levels), 0))...)
		levels[level] = append(levels[level], t)
	}
	for _, level := range levels {
		for _, t := range level {
			if early[t] {
				stages[0] = append(stages[0], []*Table{t})
			}
		}
		stages[1] = append(stages[1], slices.DeleteFunc(level, func(t *Table) bool { return early[t] }))
	}
	return stages
}

// linkTables sets each repair's links, and returns the tables that each refers to by a foreign key.
func linkTables(tables []*Table) map[*Table][]*Table {
	parents := map[*Table][]*Table{}
	refers := func(child, parent *Table) bool { return slices.Contains(child.info.Parents, parent.info.Table) }
	for _, t := range tables {
		for _, other := range tables {
			if other.info.Database != t.info.Database {
				continue
			}
			if other != t && refers(t, other) {
				parents[t] = append(parents[t], other)
			}
			// A trigger may look at any table.
			if other == t || t.info.Triggered || refers(t, other) || refers(other, t) {
				t.linked = append(t.linked, other)
			}
		}
	}
	return parents
}

// depth returns the length of the longest chain of tables that must come before one, and notes it
// in known for that table and for all of those. A cycle is cut where it closes.
func depth(t *Table, before map[*Table][]*Table, known map[*Table]int) int {
	if found, ok := known[t]; ok {
		return found
	}
	known[t] = 0
	for _, other := range before[t] {
		known[t] = max(known[t], depth(other, before, known)+1)
	}
	return known[t]
}
