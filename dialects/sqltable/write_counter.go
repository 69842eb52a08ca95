package sqltable

import (
	"bytes"
	"math"
	"slices"
	"strconv"

	"github.com/reconcile/reconcile/reconcile/dataset"
)

// Counter is a column that is numbered from a sequence.
type Counter struct {
	Column string
	// Step is the sequence's increment, and Min and Max are its bounds.
	Step, Min, Max int64
	// Advance returns a statement that moves the sequence past a number, by whole steps and never back.
	Advance func(past int64) string
	// Denied says why the account may not run it. It is nil if it may.
	Denied error
}

// moves reports whether the intended writes can put a value beyond a counter.
func (w *writer) moves(counter Counter) bool {
	c := w.view.Relation.Column(counter.Column)
	return w.intent.Operations&dataset.Insert != 0 && slices.Contains(w.view.Columns, c) ||
		slices.Contains(w.updated(), c)
}

// furthestWritten holds, by column, the written number that lies furthest along the column's sequence.
type furthestWritten map[string]int64

// note takes in changes that have been made. It passes over a number that the sequence
// has no step beyond, such as the type's largest: moving past that would exhaust it.
func (f furthestWritten) note(w *writer, changes []dataset.Change) {
	for _, counter := range w.Counters {
		c := w.view.Relation.Column(counter.Column)
		position, least, most := slices.Index(w.view.Columns, c), counter.Min, counter.Max
		if bits := c.Type.IntegerBits; bits > 0 && !c.Type.Unsigned {
			least, most = max(least, math.MinInt64>>(64-bits)), min(most, math.MaxInt64>>(64-bits))
		}
		least, most = least-min(counter.Step, 0), most-max(counter.Step, 0)
		furthest, found := f[c.Name]
		for _, change := range changes {
			if position < 0 || change.Old != nil && !slices.Contains(change.Columns, position) {
				continue
			}
			whole, _, _ := bytes.Cut(change.New.At(position).Bytes, []byte("."))
			n, err := strconv.ParseInt(string(whole), 10, 64)
			if err == nil && n >= least && n <= most && (!found || n > furthest == (counter.Step > 0)) {
				furthest, found = n, true
			}
		}
		if found {
			f[c.Name] = furthest
		}
	}
}

// advances returns the statements that move the sequences past those numbers.
func (f furthestWritten) advances(counters []Counter) (statements []string) {
	for _, counter := range counters {
		if past, written := f[counter.Column]; written {
			statements = append(statements, counter.Advance(past))
		}
	}
	return statements
}
