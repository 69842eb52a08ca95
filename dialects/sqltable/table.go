package sqltable

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Table is a table, a view or a query. It implements [dataset.Dataset].
type Table struct {
	db           *Database
	schema, name string
	// query is the user's SELECT statement, and empty for a table.
	query string
	// expressions has the SQL of the computed columns, by name.
	expressions map[string]string

	mu       sync.Mutex
	relation *Relation
	// checkedFilters holds the filters that the server has shown to be one condition each.
	checkedFilters sync.Map
	runs           runChance
}

// The abilities of a table are optional to the core, so a changed signature would otherwise turn one off in silence.
var _ interface {
	dataset.Dataset
	dataset.Finder
	dataset.Chunker
	dataset.Joiner
	dataset.RowCounter
	dataset.Alterable
	dataset.Zoned
	dataset.Tracked
	dataset.Writable
} = (*Table)(nil)

func (t *Table) String() string {
	switch {
	case t.query != "":
		return t.db.address + " (query)"
	case t.schema != "":
		return t.db.address + "#" + dataset.QuoteInAddress(t.schema) + "." + dataset.QuoteInAddress(t.name)
	}
	return t.db.address + "#" + dataset.QuoteInAddress(t.name)
}

// Database returns the database that holds the table.
func (t *Table) Database() *Database { return t.db }

// Relation returns the table as the catalogue describes it. The result is cached once the table has been found.
func (t *Table) Relation(ctx context.Context) (*Relation, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.relation != nil {
		return t.relation, nil
	}
	relation, err := t.describe(ctx)
	if err != nil {
		return nil, t.wrap(err)
	}
	for _, c := range relation.Columns {
		c.setZone(t.db.options.Zone)
	}
	t.relation = relation
	return relation, nil
}

func (t *Table) describe(ctx context.Context) (*Relation, error) {
	relation, err := t.describeOwn(ctx)
	if err != nil || len(t.expressions) == 0 {
		return relation, err
	}
	return t.addComputed(ctx, relation)
}

// describeOwn leaves out the computed columns.
func (t *Table) describeOwn(ctx context.Context) (*Relation, error) {
	if t.query == "" {
		return t.db.relation(ctx, t.schema, t.name)
	}
	relation := &Relation{Name: t.name, From: "(" + t.query + ") AS q", Derived: true}
	return relation, t.db.Session(ctx, false, func(s *Session) (err error) {
		if err := t.checkQuery(ctx, s, relation.From); err != nil {
			return err
		}
		relation.Columns, err = t.db.dialect.DescribeQuery(ctx, s, relation.From)
		if err != nil {
			return err
		}
		for _, c := range relation.Columns {
			if relation.Column(c.Name) != c {
				return fmt.Errorf("the query has two columns named %q: rename one with AS", c.Name)
			}
		}
		return nil
	})
}

var (
	startsWithWord = regexp.MustCompile(`^\s*[A-Za-z]`)
	startsAsQuery  = regexp.MustCompile(`(?i)^\s*(select|with|values|table)\b`)
)

// checkQuery has the server parse the user's query both as the subquery from and by itself. Text that parses both ways
// is one query, and cannot close the parentheses around it.
func (t *Table) checkQuery(ctx context.Context, s *Session, from string) error {
	err := s.parse(ctx, "SELECT * FROM "+from, t.query)
	if err == nil {
		return nil
	}
	// In parentheses, a command such as TRUNCATE t can pass for an unknown table with an alias.
	isCommand := startsWithWord.MatchString(t.query) && !startsAsQuery.MatchString(t.query)
	if isCommand || t.db.isMalformed(ctx, err) {
		return fmt.Errorf("the query must be one SELECT statement: %w", err)
	}
	return fmt.Errorf("in the query: %w", err)
}

// Describe returns the schema.
func (t *Table) Describe(ctx context.Context) (dataset.Schema, error) {
	relation, err := t.Relation(ctx)
	if err != nil {
		return dataset.Schema{}, err
	}
	schema := dataset.Schema{
		Name:        relation.Name,
		Identity:    relation.Identity,
		Generation:  relation.Generation,
		Rows:        relation.Rows,
		RowBytes:    relation.RowBytes,
		FindLimit:   t.db.syntax.FindLimit,
		Inherited:   relation.Only != "",
		Descendants: relation.Descendants,

		PartGenerations: relation.PartGenerations,
		Inputs:          relation.computedInputs(),
	}
	for _, c := range relation.Columns {
		if !c.Internal {
			schema.Columns = append(schema.Columns, c.described())
		}
	}
	for _, index := range relation.Indexes {
		if !slices.ContainsFunc(index.Columns, func(name string) bool { return relation.Column(name).Internal }) {
			schema.Indexes = append(schema.Indexes, index.Index)
		}
	}
	return schema, t.wrap(t.db.awaitLag(ctx))
}

// Count implements [dataset.RowCounter].
func (t *Table) Count(ctx context.Context, sel dataset.Selection) (rows int64, err error) {
	view, err := t.View(ctx, sel)
	if err != nil {
		return 0, err
	}
	statement := "SELECT count(*) FROM " + view.From + view.Where()
	err = view.stream(ctx, statement, []*Column{numberColumn}, func(row value.Cells) error {
		rows, _ = integer(row.At(0))
		return nil
	})
	return rows, err
}

// numberColumn stands for a number that a statement computes, such as a count.
var numberColumn = &Column{Column: dataset.Column{Type: value.Type{Kind: value.Number}}}

// Altered implements [dataset.Alterable].
func (t *Table) Altered(ctx context.Context, asOf time.Time) (bool, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.relation == nil {
		return false, nil
	}
	if same, err := t.hasSameDefinitionVersion(ctx); same || err != nil {
		return false, t.wrap(err)
	}
	t.db.catalogue.expire(t.schema, asOf)
	now, err := t.describe(ctx)
	if err != nil {
		return false, t.wrap(err)
	}
	if now.From == t.relation.From && now.Only == t.relation.Only && !t.relation.wasReplaced(now) &&
		slices.EqualFunc(now.Columns, t.relation.Columns, sameDefinition) {
		return false, nil
	}
	t.relation = nil
	return true, nil
}

// hasSameDefinitionVersion is false where that proves nothing, as of computed columns, and for the tables of a listed
// schema, which one statement describes together.
func (t *Table) hasSameDefinitionVersion(ctx context.Context) (same bool, err error) {
	checker, ok := t.db.dialect.(DefinitionChecker)
	if !ok || t.relation.DefinitionVersion == "" || len(t.expressions) > 0 || t.db.catalogue.isListed(t.schema) {
		return false, nil
	}
	err = t.db.Session(ctx, false, func(s *Session) error {
		version, err := checker.DefinitionVersion(ctx, s, t.schema, t.name)
		same = version == t.relation.DefinitionVersion
		return err
	})
	return same, err
}

// wasReplaced reports whether, by a later description, the table or one of its partitions has been truncated,
// rewritten, swapped for another or taken away. A proxy may have had another server answer, which shows nothing.
func (r *Relation) wasReplaced(now *Relation) bool {
	for name, generation := range r.PartGenerations {
		if now.PartGenerations[name] != generation {
			return true
		}
	}
	return now.Generation != r.Generation && now.GenerationServer == r.GenerationServer
}

// sameDefinition reports whether SQL that was made for one column also reads, orders and hashes the other correctly.
func sameDefinition(a, b *Column) bool {
	return a.Name == b.Name && a.Type == b.Type && a.Nullable == b.Nullable && a.Charset == b.Charset &&
		a.Collation == b.Collation
}

func (t *Table) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", t, err)
}

// List joins the SQL for some items with commas.
func List[T any](items []T, sql func(T) string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = sql(item)
	}
	return strings.Join(parts, ", ")
}

// Reads lists the expressions that select some columns.
func Reads(columns []*Column) string {
	return List(columns, func(c *Column) string { return c.Read })
}

// Names lists the identifiers of some columns.
func Names(columns []*Column) string {
	return List(columns, func(c *Column) string { return c.Quoted })
}
