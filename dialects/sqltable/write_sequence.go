package sqltable

import (
	"bytes"
	"math"
	"slices"
	"strconv"

	"github.com/reconcile/reconcile/reconcile/dataset"
)

// Sequence is a column that is numbered from a sequence.
type Sequence struct {
	Column string
	// Step is the sequence's increment, and Min and Max are its bounds.
	Step, Min, Max int64
	// Cycles is set if it starts again at its other bound.
	Cycles bool
	// Advance returns a statement that moves the sequence past a number, by whole steps and never back.
	Advance func(past int64) string
	// Denied says why the account may not run it. It is nil if it may.
	Denied error
}

// moves reports whether the intended writes can put a value beyond a sequence.
func (w *writer) moves(sequence Sequence) bool {
	c := w.view.Relation.Column(sequence.Column)
	return w.plan.Operations&dataset.Insert != 0 && slices.Contains(w.view.Columns, c) ||
		slices.Contains(w.updated(), c)
}

// furthestWritten holds, by column, the written number that lies furthest along the column's sequence.
type furthestWritten map[string]int64

// note takes in changes that have been made. It passes over a number that the sequence
// has no step beyond, such as the type's largest: moving past that would exhaust it.
func (f furthestWritten) note(w *writer, changes []dataset.Change) {
	for _, sequence := range w.Sequences {
		c := w.view.Relation.Column(sequence.Column)
		position, least, most := slices.Index(w.view.Columns, c), sequence.Min, sequence.Max
		if bits := c.Type.IntegerBits; bits > 0 && !c.Type.Unsigned {
			least, most = max(least, math.MinInt64>>(64-bits)), min(most, math.MaxInt64>>(64-bits))
		}
		least, most = least-min(sequence.Step, 0), most-max(sequence.Step, 0)
		furthest, found := f[c.Name]
		for _, change := range changes {
			if position < 0 || change.Operation() != dataset.Insert && !slices.Contains(change.Columns, position) {
				continue
			}
			whole, _, _ := bytes.Cut(change.New.At(position).Bytes, []byte("."))
			n, err := strconv.ParseInt(string(whole), 10, 64)
			if err == nil && n >= least && n <= most && (!found || n > furthest == (sequence.Step > 0)) {
				furthest, found = n, true
			}
		}
		if found {
			f[c.Name] = furthest
		}
	}
}

// advances returns the statements that move the sequences past those numbers.
func (f furthestWritten) advances(sequences []Sequence) (statements []string) {
	for _, sequence := range sequences {
		if past, written := f[sequence.Column]; written {
			statements = append(statements, sequence.Advance(past))
		}
	}
	return statements
}
