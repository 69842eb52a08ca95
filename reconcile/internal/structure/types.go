package structure

import (
	"strings"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/value"
)

// columnType is a type with all its limits.
type columnType struct {
	value.Type
	dataset.Capacity
}

// compareTypes finds the target's columns that hold less than the source's. It also lists the types that differ by
// more than each engine's way to hold such values.
func (p *Pair) compareTypes() {
	source, target := p.tables[mapping.Source], p.tables[mapping.Target]
	for _, i := range p.shared() {
		from, fromCapacity := source.column(i)
		to, toCapacity := target.column(i)
		if from.Type.Kind == value.Untyped || to.Type.Kind == value.Untyped {
			continue
		}
		// The source is taken at its word, and the target by what it would keep.
		a, b := columnType{fromCapacity.Declared, fromCapacity}, columnType{to.Type, toCapacity}
		loss, known := lossOf(a, b)
		shown := drift.TypeDiff{Column: p.column(i).Name, Source: source.showType(i), Target: target.showType(i)}
		// The width with which MariaDB shows an integer means nothing.
		sameInteger := a.IntegerBits > 0 && a.IntegerBits == b.Declared.IntegerBits && a.Unsigned == b.Unsigned
		equivalent := loss == "" && (sameInteger || a.Engine != b.Engine && family(a.Kind) == family(b.Declared.Kind))
		if loss != "" && a.Charset != b.Charset && b.Charset != "" {
			shown.Target += " in " + b.Charset
		}
		d := drift.StructureDiff{
			Kind: drift.Type, Columns: []string{shown.Column}, Reason: loss,
			Source: from.Name + " " + shown.Source, Target: to.Name + " " + shown.Target,
		}
		holdsLess := p.hasTables() && loss != "" && (!source.checksLikeType(i) || !onlyImplied(a, b))
		if holdsLess {
			p.differ(d)
		} else if p.hasTables() && !known {
			p.skip(d, "it is not known whether the one type holds every value of the other")
		}
		if shown.Source != shown.Target && !equivalent && (!holdsLess || !p.Full) {
			p.Findings.Types = append(p.Findings.Types, shown)
		}
	}
}

// onlyImplied reports whether b would hold all of a, but for the limit that [table.impliedChecks] has a check for.
func onlyImplied(a, b columnType) bool {
	if b.Unsigned {
		a.Unsigned = true
		loss, _ := lossOf(a, b)
		return loss == ""
	}
	return b.Charset == "" || b.Labels != nil
}

// showType leaves out the labels of a masked column, which are its values.
func (t *table) showType(i int) string {
	c, capacity := t.column(i)
	if name, _, listed := strings.Cut(c.Type.String(), "("); listed && capacity.Labels != nil && t.pair.masks(i) {
		return name + "(" + hidden + ")"
	}
	return c.Type.String()
}

// family returns one kind for those that engines use in place of each other.
func family(kind value.Kind) value.Kind {
	switch kind {
	case value.Instant:
		return value.Timestamp
	case value.Float32:
		return value.Float
	default:
		return kind
	}
}
