package structure

import (
	"slices"
	"strconv"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/expr"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/naming"
	"github.com/reconcile/reconcile/reconcile/sqltext"
	"github.com/reconcile/reconcile/reconcile/value"
)

// table is one side of a pair. Its methods name a column by its position among all those of the pair's mapping.
type table struct {
	pair *Pair
	// n is [mapping.Source] or [mapping.Target].
	n    int
	side *mapping.Side
	// catalogue is nil for a file, a view or a query.
	catalogue dataset.Catalogue

	dataset.Structure
	sequences []dataset.Sequence
	// capacities is in the order of the side's schema.
	capacities []dataset.Capacity
	// err is why the structure or the sequences could not be read.
	err error
}

func (t *table) other() *table { return t.pair.tables[1-t.n] }

// position finds a column by the table's own name for it, or returns -1.
func (t *table) position(name string) int {
	at := naming.Find(dataset.ColumnNames(t.side.Schema.Columns), name)
	return slices.IndexFunc(t.pair.Mapping.AllColumns(), func(c mapping.Column) bool {
		return at >= 0 && c.Positions[t.n] == at
	})
}

// column returns a column as the table has it, with its capacity. Both are zero if it lacks the column.
func (t *table) column(i int) (dataset.Column, dataset.Capacity) {
	at := t.pair.column(i).Positions[t.n]
	if at < 0 {
		return dataset.Column{}, dataset.Capacity{}
	}
	return t.side.Schema.Columns[at], t.capacities[at]
}

// columnTerm returns the term for a column, which is the same on both sides.
func (t *table) columnTerm(i int) expr.Term {
	own, _ := t.column(i)
	other, _ := t.other().column(i)
	return expr.Column(strconv.Itoa(i), expr.Traits{
		Integer:  own.Type.IntegerBits > 0 && other.Type.IntegerBits > 0,
		Boolean:  own.Type.Kind == value.Bool || other.Type.Kind == value.Bool,
		Temporal: isTemporal(own.Type.Kind) || isTemporal(other.Type.Kind),
	})
}

func isTemporal(kind value.Kind) bool { return kind.Dated() || kind == value.Time }

// parse returns an expression's term, and the columns that it names.
func (t *table) parse(tokens sqltext.Tokens) (parsed expr.Term, columns []int) {
	parsed = expr.Parse(tokens, func(name string) (expr.Term, bool) {
		i := t.position(name)
		if i < 0 {
			return expr.Term{}, false
		}
		columns = append(columns, i)
		return t.columnTerm(i), true
	})
	return parsed, sortedSet(columns)
}

// show spells an expression, without its constants if it concerns a masked column.
func (t *table) show(tokens sqltext.Tokens, columns ...int) string {
	if !t.pair.masks(columns...) {
		return tokens.Bare().String()
	}
	return tokens.Bare().Map(func(token sqltext.Token) sqltext.Token {
		// A word may be a constant too: true, 0x41, or in SQLite any that names no column.
		if token.Kind == sqltext.Symbol || token.IsName() && t.position(token.Text) >= 0 || token.Is(keywords...) {
			return token
		}
		return sqltext.Token{Text: hidden, Spaced: token.Spaced}
	}).String()
}

// hidden stands for a constant that may be a masked value.
const hidden = "***"

var keywords = []string{"and", "or", "not", "in", "is", "null", "between", "like", "any", "all", "array"}

func sortedSet[T int | string](items []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(items)))
}

func nameTokens(name string) sqltext.Tokens { return sqltext.Tokens{{Kind: sqltext.Name, Text: name}} }
