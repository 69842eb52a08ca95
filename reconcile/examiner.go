package reconcile

import (
	"slices"

	"golang.org/x/sys/cpu"

	"github.com/reconcile/reconcile/reconcile/internal/infer"
	"github.com/reconcile/reconcile/reconcile/value"
)

// examiner gathers the evidence of the records that two files share. Each goroutine has its own.
type examiner struct {
	unpack   func([]byte) value.Cells
	evidence []infer.ColumnStats
	_        cpu.CacheLinePad
}

func newExaminer(packing *Packing, text *fileText) *examiner {
	return &examiner{unpack: packing.NewUnpacker(), evidence: slices.Clone(text.evidence)}
}

// examine takes a block of packed records, and frees it.
func (e *examiner) examine(block []byte) {
	for rest := block; len(rest) > 0; {
		r := firstRecord(rest)
		infer.Observe(e.evidence, e.unpack(r.cells()))
		rest = rest[len(r):]
	}
	freeBlock(block)
}

// reportTo adds what it has seen to a side's evidence.
func (e *examiner) reportTo(text *fileText) {
	for i, seen := range e.evidence {
		text.evidence[i].Merge(seen)
	}
}
