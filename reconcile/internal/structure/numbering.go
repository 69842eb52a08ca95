package structure

import (
	"fmt"
	"math"
	"slices"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
)

// numbering is the way in which a column's numbers follow each other.
type numbering struct {
	// step is 0 if the numbering is not known.
	step   int64
	cycles bool
	// reach is the last number, negated if they count down. bounded is set if the column's type would hold more.
	reach   int64
	bounded bool
}

// numbering takes a column that has no sequence to count by one, as far as its type goes.
func (t *table) numbering(i int) numbering {
	c, capacity := t.column(i)
	n := numbering{step: 1, reach: largestInteger(columnType{Type: capacity.Declared})}
	at := slices.IndexFunc(t.sequences, func(s dataset.Sequence) bool { return s.Column == c.Name })
	if at < 0 {
		return n
	}
	sequence := t.sequences[at]
	n.step, n.cycles = sequence.Step, sequence.Cycles
	reach := sequence.Last
	if n.step < 0 {
		reach = -max(reach, -math.MaxInt64)
	}
	if reach < n.reach-1 { // MariaDB's sequences end one short of their type.
		n.reach, n.bounded = reach, true
	}
	return n
}

// largestInteger returns the largest whole number that both a type and a sequence hold.
func largestInteger(t columnType) int64 {
	const sequenceBits, sequenceDigits = 63, 18
	if bits := magnitudeBits(t); bits > 0 {
		return math.MaxInt64 >> max(sequenceBits-bits, 0)
	}
	if digits := wholeDigits(t); digits <= sequenceDigits {
		return int64(math.Pow10(digits)) - 1
	}
	return math.MaxInt64
}

// differs leaves a numbering that only its column's type cuts short to the comparison of types.
func (n numbering) differs(other numbering) bool {
	return n.step != 0 && other.step != 0 && (n.step != other.step || n.cycles != other.cycles ||
		n.bounded && n.reach < other.reach || other.bounded && other.reach < n.reach)
}

// String returns the options of a sequence that numbers so, without those that go without saying.
func (n numbering) String() string {
	bound := fmt.Sprint("MAXVALUE ", n.reach)
	if n.step < 0 {
		bound = fmt.Sprint("MINVALUE ", -n.reach)
	}
	if n.step == 0 {
		return ""
	}
	return phrase(when(n.step != 1, fmt.Sprint("INCREMENT ", n.step)), when(n.bounded, bound), when(n.cycles, "CYCLE"))
}

// checkSequences finds the sequences that are behind or used up. Only the target's are drift.
func (p *Pair) checkSequences() {
	for n, t := range p.tables {
		for _, sequence := range t.sequences {
			i := t.position(sequence.Column)
			if i < 0 || p.ignores(i) {
				continue
			}
			d := drift.StructureDiff{Kind: drift.Sequence, Columns: p.names([]int{i})}
			if n == mapping.Source {
				d.Source = sequence.Name
			} else {
				d.Target = sequence.Name
			}
			d.Reason = "it is behind " + sequence.Column + ", so an insert may repeat a number"
			if sequence.UsedUp {
				d.Reason = "it has no number left for " + sequence.Column + ", so an insert fails"
			}
			switch faulty := sequence.Behind || sequence.UsedUp; {
			case sequence.Unknown != "":
				p.skip(d, sequence.Unknown)
			case faulty && n == mapping.Target:
				p.differ(d)
			case faulty:
				p.note(d)
			}
		}
	}
}
