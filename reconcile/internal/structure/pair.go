package structure

import (
	"context"
	"slices"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/work"
)

// Pair is two datasets whose structure is to be compared.
type Pair struct {
	// Mapping pairs the columns. A declaration that involves an ignored one is left out.
	Mapping *mapping.Mapping
	// Full compares everything, and makes the differences drift. Without it only a lost primary key, a type that holds
	// less and a sequence that is behind are looked for, and they are notes.
	Full bool
	// Parents has the target's name for the source's tables that were renamed. It serves for the foreign keys whose
	// parents are not among the pairs.
	Parents map[string]string

	// Findings and Err are set by [Compare].
	Findings Findings
	Err      error

	tables [2]*table
}

// Findings has the lists of [drift.SchemaDiff] that this package fills.
type Findings struct {
	Structure, Notes, NotCompared []drift.StructureDiff
	Types                         []drift.TypeDiff
	// Compared is set if the whole structure was compared.
	Compared bool
	// Unread says why the structure, or the sequences, could not be looked at, where that does not fail the pair.
	Unread string
}

// Compare reads and compares the structure of each pair, with up to workers reads at a time.
func Compare(ctx context.Context, pairs []*Pair, workers int) {
	for _, p := range pairs {
		p.Err = p.open(ctx)
	}
	read(ctx, pairs, workers)
	parents := newParents(pairs)
	for _, p := range pairs {
		if p.Err == nil {
			p.Err = work.Recover(func() error { return p.compare(ctx, parents) })
		}
	}
}

// open finds the catalogue of each side.
func (p *Pair) open(ctx context.Context) (err error) {
	for n, side := range p.Mapping.Sides {
		p.tables[n] = &table{pair: p, n: n, side: side}
		if structured, ok := side.Dataset.(dataset.Structured); ok && err == nil {
			p.tables[n].catalogue, err = structured.Catalogue(ctx)
		}
	}
	return err
}

// hasTables reports whether both sides are tables with a structure.
func (p *Pair) hasTables() bool {
	return p.tables[mapping.Source].catalogue != nil && p.tables[mapping.Target].catalogue != nil
}

func (p *Pair) compare(ctx context.Context, parents parents) error {
	if err := p.loadCapacities(ctx); err != nil {
		return err
	}
	switch {
	case !p.hasTables():
		p.explainNoTable()
	case p.Full:
		p.compareRules(parents)
		p.Findings.Compared = true
	default:
		p.noteLostKey()
	}
	p.compareTypes()
	p.checkSequences()
	for _, list := range [][]drift.StructureDiff{p.Findings.Structure, p.Findings.Notes, p.Findings.NotCompared} {
		slices.SortStableFunc(list, func(a, b drift.StructureDiff) int {
			return slices.Index(kindOrder, a.Kind) - slices.Index(kindOrder, b.Kind)
		})
	}
	return nil
}

var kindOrder = []drift.StructureKind{
	drift.PrimaryKey, drift.Unique, drift.Index, drift.ForeignKey, drift.NotNull, drift.Default, drift.Check,
	drift.Type, drift.Sequence,
}

// explainNoTable says that a file, a view or a query has no structure, if that was to be compared.
func (p *Pair) explainNoTable() {
	if !p.Full {
		return
	}
	side := mapping.Source
	if p.tables[side].catalogue != nil {
		side = mapping.Target
	}
	p.Findings.Unread = "the structure was not compared, as the " + mapping.SideNames[side] +
		" is not a table of PostgreSQL, MySQL, MariaDB or SQLite"
	if _, composite := p.Mapping.Sides[side].Dataset.(dataset.Composite); composite {
		p.Findings.Unread = "the structure was not compared, as the " + mapping.SideNames[side] +
			" has constants or several sources"
	}
}

// differ records a difference: as drift if the whole structure is compared, and otherwise as a note.
func (p *Pair) differ(d drift.StructureDiff) {
	if p.Full {
		p.Findings.Structure = append(p.Findings.Structure, d)
	} else {
		p.note(d)
	}
}

func (p *Pair) note(d drift.StructureDiff) { p.Findings.Notes = append(p.Findings.Notes, d) }

// skip records what could not be compared, if the whole structure was to be.
func (p *Pair) skip(d drift.StructureDiff, reason string) {
	if p.Full {
		d.Reason = reason
		p.Findings.NotCompared = append(p.Findings.NotCompared, d)
	}
}

// column returns the mapping's column at a position.
func (p *Pair) column(i int) *mapping.Column { return &p.Mapping.AllColumns()[i] }

func (p *Pair) names(columns []int) (names []string) {
	for _, i := range columns {
		names = append(names, p.column(i).Name)
	}
	return names
}

func (p *Pair) ignores(columns ...int) bool {
	return slices.ContainsFunc(columns, func(i int) bool { return p.column(i).Ignored })
}

func (p *Pair) masks(columns ...int) bool {
	return slices.ContainsFunc(columns, func(i int) bool { return p.column(i).Masked })
}

// shared returns the positions of the columns that both sides have, and that are not ignored.
func (p *Pair) shared() (columns []int) {
	for i, c := range p.Mapping.AllColumns() {
		if !slices.Contains(c.Positions, -1) && !p.ignores(i) {
			columns = append(columns, i)
		}
	}
	return columns
}
