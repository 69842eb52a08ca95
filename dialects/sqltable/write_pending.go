package sqltable

import (
	"slices"

	"github.com/reconcile/reconcile/reconcile/dataset"
)

// pending is the changes that have been neither made nor refused.
type pending struct {
	changes []dataset.Change
	// positions holds where each stood at first.
	positions []int
	refuse    dataset.Refuse
}

func newPending(changes []dataset.Change, refuse dataset.Refuse) *pending {
	p := &pending{changes: changes, positions: make([]int, len(changes)), refuse: refuse}
	for i := range p.positions {
		p.positions[i] = i
	}
	return p
}

func (p *pending) skip(n int) { p.changes, p.positions = p.changes[n:], p.positions[n:] }

// refuseAt refuses the changes that are now at some positions.
func (p *pending) refuseAt(found []int, why dataset.Refusal) {
	if len(found) == 0 {
		return
	}
	slices.Sort(found)
	kept := pending{refuse: p.refuse}
	for i, position := range p.positions {
		if _, refused := slices.BinarySearch(found, i); refused {
			p.refuse(position, why)
		} else {
			kept.changes, kept.positions = append(kept.changes, p.changes[i]), append(kept.positions, position)
		}
	}
	*p = kept
}
