package sqltable

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/reconcile/reconcile/reconcile/dataset"
)

// StructureDialect is a dialect that can describe the constraints, indexes and defaults of its tables.
type StructureDialect interface {
	// Capacity returns the limits of a column that its type does not show.
	Capacity(c *Column) dataset.Capacity
	// Structures returns the structure of each of some tables.
	Structures(ctx context.Context, s *Session, tables []*Relation) ([]dataset.Structure, error)
}

// SequenceDialect is a [StructureDialect] whose columns may be numbered from a sequence which writes do not move.
type SequenceDialect interface {
	// MayHaveSequence reports whether a column is worth asking Sequences about.
	MayHaveSequence(c *Column) bool
	// Sequences finds the sequences of some tables.
	Sequences(ctx context.Context, s *Session, tables []*Relation) ([]ColumnSequence, error)
}

// ColumnSequence is a sequence that numbers a column.
type ColumnSequence struct {
	dataset.Sequence
	// Table is a position among the tables that were asked about.
	Table int
	// Next is a query or an expression for the sequence's next number. It is not run if Unknown or Cycles is set.
	Next string
}

// Catalogue implements [dataset.Structured].
func (t *Table) Catalogue(ctx context.Context) (dataset.Catalogue, error) {
	relation, err := t.Relation(ctx)
	if _, ok := t.db.dialect.(StructureDialect); !ok || err != nil || relation.Derived || relation.NoStructure {
		return nil, err
	}
	return structures{t.db}, nil
}

var _ dataset.Structured = (*Table)(nil)

// structures is the [dataset.Catalogue] of a database.
type structures struct{ db *Database }

// related is a [Table], or a dataset that embeds one.
type related interface {
	Relation(ctx context.Context) (*Relation, error)
}

func (c structures) Capacity(ctx context.Context, table dataset.Dataset, name string) (dataset.Capacity, error) {
	relation, err := table.(related).Relation(ctx)
	if err != nil {
		return dataset.Capacity{}, err
	}
	column := relation.Column(name)
	if column == nil {
		return dataset.Capacity{}, fmt.Errorf("%s no longer has the column %q", table, name)
	}
	return c.db.dialect.(StructureDialect).Capacity(column), nil
}

func relationsOf(ctx context.Context, tables []dataset.Dataset) (relations []*Relation, err error) {
	relations = make([]*Relation, len(tables))
	for i := 0; i < len(tables) && err == nil; i++ {
		relations[i], err = tables[i].(related).Relation(ctx)
	}
	return relations, err
}

func (c structures) Structures(ctx context.Context, tables []dataset.Dataset) (found []dataset.Structure, err error) {
	relations, err := relationsOf(ctx, tables)
	if err != nil {
		return nil, err
	}
	err = c.db.Session(ctx, true, func(s *Session) error {
		found, err = c.db.dialect.(StructureDialect).Structures(ctx, s, relations)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.db, err)
	}
	for i, r := range relations {
		found[i].Schema, found[i].Name = r.Schema, r.Name
	}
	return found, nil
}

func (c structures) Sequences(
	ctx context.Context, tables []dataset.Dataset, thorough bool,
) ([][]dataset.Sequence, error) {
	byTable := make([][]dataset.Sequence, len(tables))
	relations, err := relationsOf(ctx, tables)
	dialect, ok := c.db.dialect.(SequenceDialect)
	if err != nil || !ok || !slices.ContainsFunc(relations, func(r *Relation) bool {
		return slices.ContainsFunc(r.Columns, dialect.MayHaveSequence)
	}) {
		return byTable, err
	}
	var sequences []ColumnSequence
	err = c.db.Session(ctx, true, func(s *Session) error {
		if sequences, err = dialect.Sequences(ctx, s, relations); err != nil {
			return err
		}
		return markBehind(ctx, s, relations, sequences, thorough)
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.db, err)
	}
	for _, sequence := range sequences {
		byTable[sequence.Table] = append(byTable[sequence.Table], sequence.Sequence)
	}
	return byTable, nil
}

// sampledRows is the number of rows that show whether a sequence is behind, where no index tells at once.
const sampledRows = 10_000

// markBehind compares each sequence with its column. It reads both in one statement, whose snapshot is older than its
// reading of the sequences, so that an insert meanwhile cannot make one seem behind.
func markBehind(ctx context.Context, s *Session, tables []*Relation, sequences []ColumnSequence, thorough bool) error {
	var tests []string
	for n, sequence := range sequences {
		if r := tables[sequence.Table]; sequence.Unknown == "" && !sequence.Cycles && r.Column(sequence.Column) != nil {
			tests = append(tests, fmt.Sprintf("CASE WHEN %s THEN '%d ' ELSE '' END", sequence.behind(r, thorough), n))
		}
	}
	var lists []string
	for batch := range slices.Chunk(tests, maxArguments) {
		if err := s.Select(ctx, &lists, "SELECT concat("+strings.Join(batch, ", ")+")"); err != nil {
			return err
		}
	}
	behind := strings.Fields(strings.Join(lists, ""))
	for n := range sequences {
		sequences[n].Behind = slices.Contains(behind, strconv.Itoa(n))
	}
	return nil
}

// maxArguments is the most that a function of PostgreSQL takes.
const maxArguments = 100

// behind returns the condition that the sequence is behind its column.
func (q ColumnSequence) behind(r *Relation, thorough bool) string {
	c, from := r.Column(q.Column), r.From
	indexed := func(index Index) bool { return index.Ordered && index.Columns[0] == c.Name }
	if !thorough && !slices.ContainsFunc(r.Indexes, indexed) {
		from = fmt.Sprintf("(SELECT %s FROM %s LIMIT %d) sample", c.Quoted, from, sampledRows)
	}
	order, within, reached := "DESC", "<=", ">="
	if q.Step < 0 {
		order, within, reached = "ASC", ">=", "<="
	}
	// A number beyond the sequence's last cannot be repeated by it. Planning the bound takes time, so it is left out
	// where the type has no such number.
	condition := fmt.Sprintf("%s %s %d", c.Quoted, within, q.Last)
	if bits := c.Type.IntegerBits; bits > 0 && !c.Type.Unsigned && q.Step >= 0 && q.Last >= math.MaxInt64>>(64-bits) {
		condition = c.Quoted + " IS NOT NULL"
	}
	return fmt.Sprintf("(SELECT %s FROM %s WHERE %s ORDER BY 1 %s LIMIT 1) %s (%s)",
		c.Quoted, from, condition, order, reached, q.Next)
}
