package combine

import (
	"github.com/reconcile/reconcile/reconcile/internal/extsort"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/value"
)

// The values of the _merge column.
const (
	leftOnly  = "left_only"
	rightOnly = "right_only"
)

// change is what happened to a record or a field between two datasets.
type change int

const (
	added change = iota
	removed
	modified
)

var (
	changeTypes = []string{added: "added", removed: "removed", modified: "modified"}
	statusNames = []string{added: "Added", removed: "Removed", modified: "Modified"}
)

// pass is one walk over the joined datasets of a [Combination], which makes its records.
type pass struct {
	*Combination
	comparer mapping.Comparer
	add      func([]byte, value.Cells) error
	conflict func(Conflict) error

	// These count the records emitted, the keys seen, and the keys on which the datasets agree.
	records, keys, matching int64
	byStatus, byType        [modified + 1]int64
	// byField counts changes or conflicts, and selected the records by dataset.
	byField, selected []int64

	// These buffers are reused from one key to the next.
	typed     [2]value.Cells
	values    [2][]value.Value
	positions []int
	out       value.Cells
	merger
}

func (c *Combination) newPass(conflict func(Conflict) error) *pass {
	return &pass{
		Combination: c,
		comparer:    mapping.NewComparer(c.columns),
		conflict:    conflict,
		keys:        c.identical,
		matching:    c.identical,
		byField:     make([]int64, len(c.columns.Columns)),
		selected:    make([]int64, len(c.sources)),
	}
}

// visit emits the records that the mode makes of one key. There is a group for each dataset.
func (p *pass) visit(_ []byte, groups []extsort.Group) error {
	first, inAll := -1, true
	for n := range groups {
		inAll = inAll && groups[n].Present()
		if first < 0 && groups[n].Present() {
			first = n
		}
	}
	p.keys++
	if inAll {
		p.matching++
	} else if p.Mode.pairwise() {
		p.byStatus[1-first]++ // Only in the second is added, and only in the first removed.
	}
	mode := p.Mode
	switch {
	case mode == ModeMerge && (inAll || !p.op.RequireAll):
		return p.merge(groups)
	case inAll && (mode == ModeDiff || mode == ModeAnalyze):
		return p.compare(groups[0].First(), groups[1].First())
	case mode == ModeDiff:
		return p.emitSide(first, p.read(first, groups[first].First()))
	case mode == ModeAnalyze:
		return p.emitChange(p.read(first, groups[first].First()), change(1-first), change(1-first), -1)
	case mode == ModeUnion,
		mode == ModeIntersect && inAll,
		mode == ModeAdded && first == 1,
		mode == ModeRemoved && first == 0 && !inAll:
		p.selected[first]++
		return p.emit(p.show(p.read(first, groups[first].First())))
	}
	return nil
}

// read returns the typed values of a row of dataset n. There are two buffers, used by even and by odd n, so that a
// row of each of two datasets can be held at once.
func (p *pass) read(n int, cells value.Cells) []value.Value {
	p.values[n%2] = p.columns.Sides[n].Typed(&p.typed[n%2], cells).Values(p.values[n%2][:0])
	return p.values[n%2]
}

// compare emits the records for a key that both datasets have.
func (p *pass) compare(a, b value.Cells) error {
	if p.columns.Identical(a, b) {
		return nil
	}
	before, after := p.read(0, a), p.read(1, b)
	p.positions = p.positions[:0]
	for i, compared := range p.compared {
		if compared && !p.comparer.Equal(i, before[i], after[i]) {
			p.positions = append(p.positions, i)
			p.byField[i]++
		}
	}
	if len(p.positions) == 0 {
		return nil
	}
	p.matching--
	p.byStatus[modified]++
	if p.Mode == ModeDiff {
		if err := p.emitSide(0, before); err != nil {
			return err
		}
		return p.emitSide(1, after)
	}
	for _, i := range p.positions {
		kind := modified
		if before[i].Kind == value.Null {
			kind = added
		} else if after[i].Kind == value.Null {
			kind = removed
		}
		if err := p.emitChange(before, modified, kind, i); err != nil {
			return err
		}
	}
	return nil
}

// emitSide emits a record of diff: a row of dataset n, with its _merge value.
func (p *pass) emitSide(n int, row []value.Value) error {
	return p.emit(p.show(row).AppendString(value.Text, [...]string{leftOnly, rightOnly}[n]))
}

// emitChange emits a line of analyze. It is about one field of the two rows last read, or about a whole record if
// field is -1.
func (p *pass) emitChange(row []value.Value, status, kind change, field int) error {
	p.byType[kind]++
	out := p.show(row).AppendString(value.Text, statusNames[status])
	if field < 0 {
		out = out.Append(value.Null, nil).Append(value.Null, nil).Append(value.Null, nil)
	} else {
		before, after := p.visible(field, p.values[0][field]), p.visible(field, p.values[1][field])
		out = out.AppendString(value.Text, p.columns.Columns[field].Name)
		out = out.Append(before.Kind, before.Bytes).Append(after.Kind, after.Bytes)
	}
	return p.emit(out.AppendString(value.Text, changeTypes[kind]))
}

// show starts a record with the values that the result shows.
func (p *pass) show(row []value.Value) value.Cells {
	out := p.out[:0]
	for _, i := range p.shown {
		v := p.visible(i, row[i])
		out = out.Append(v.Kind, v.Bytes)
	}
	return out
}

var maskedValue = value.Of(value.Text, value.MaskedText)

// visible returns a column's value as the result has it.
func (p *pass) visible(i int, v value.Value) value.Value {
	if p.columns.Columns[i].Masked {
		return maskedValue
	}
	// Text that was told apart from a blob must not show as that blob.
	if p.columns.Columns[i].Domain().Kind == value.Mixed && p.types[i].Kind == value.Binary {
		return v
	}
	// A table's "101" becomes the 101 of the other datasets.
	want := &p.types[i]
	if v.Kind == value.Text && want.Kind != value.Text && want.Kind != value.Mixed {
		if converted, ok := want.Domain().Convert(v); ok {
			return converted
		}
	}
	return v
}

func (p *pass) emit(cells value.Cells) error {
	p.out = cells
	p.records++
	return p.add(nil, cells)
}
