package sqltable

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/naming"
)

// catalogue caches the descriptions of the schemas whose tables have been listed. Most of those tables will be
// compared, so they are described together and not one by one.
type catalogue struct {
	mu sync.Mutex
	// listed is by schema, then by table. A schema's entry is nil until its first table is wanted.
	listed map[string]map[string]*Relation
	// describedAt is when the reading of each schema's entry began.
	describedAt map[string]time.Time
}

func (c *catalogue) isListed(schema string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, listed := c.listed[schema]
	return listed
}

// expire drops a listed schema's tables if they were described before a time.
func (c *catalogue) expire(schema string, before time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.listed[schema] != nil && c.describedAt[schema].Before(before) {
		c.listed[schema] = nil
	}
}

// Tables lists a schema's tables in order.
func (d *Database) Tables(ctx context.Context, schema string) ([]string, error) {
	names, err := d.tableNames(ctx, schema)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", d, err)
	}
	d.catalogue.mu.Lock()
	defer d.catalogue.mu.Unlock()
	if d.catalogue.listed == nil {
		d.catalogue.listed, d.catalogue.describedAt = map[string]map[string]*Relation{}, map[string]time.Time{}
	}
	d.catalogue.listed[schema] = nil
	return names, nil
}

// AllTables lists the tables of every schema, if the dialect is [MultiSchema].
func (d *Database) AllTables(ctx context.Context) (tables []dataset.TableName, err error) {
	multiSchema, ok := d.dialect.(MultiSchema)
	if !ok {
		return nil, errors.ErrUnsupported
	}
	err = d.Session(ctx, false, func(s *Session) error {
		tables, err = multiSchema.AllTables(ctx, s)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", d, err)
	}
	return tables, nil
}

func (d *Database) tableNames(ctx context.Context, schema string) (names []string, err error) {
	err = d.Session(ctx, false, func(s *Session) error {
		names, err = d.dialect.Tables(ctx, s, schema)
		return err
	})
	slices.Sort(names)
	return names, err
}

// relation describes a table, or returns an error that wraps [dataset.ErrAbsent].
func (d *Database) relation(ctx context.Context, schema, name string) (*Relation, error) {
	relation, err := d.takeListed(ctx, schema, name)
	if err == nil && relation == nil {
		var found []*Relation
		found, err = d.describe(ctx, schema, name)
		if len(found) > 0 {
			relation = found[0]
		}
	}
	checker, ok := d.dialect.(PrivilegeChecker)
	if ok && err == nil {
		from := d.Qualify(schema, name)
		err = d.Session(ctx, false, func(s *Session) error { return checker.CheckReadable(ctx, s, from) })
	}
	if err != nil || relation != nil {
		return relation, err
	}
	names, err := d.tableNames(ctx, schema)
	if err != nil && !errors.Is(err, dataset.ErrAbsent) {
		return nil, err
	}
	return nil, fmt.Errorf("%w%s", dataset.ErrAbsent, naming.DidYouMean(name, names))
}

// takeListed returns a table's description from the cache, or nil. It removes the entry, so that a later request for
// the same table gets a fresh description.
func (d *Database) takeListed(ctx context.Context, schema, name string) (*Relation, error) {
	d.catalogue.mu.Lock()
	defer d.catalogue.mu.Unlock()
	byName, listed := d.catalogue.listed[schema]
	if listed && byName == nil {
		d.catalogue.describedAt[schema] = time.Now()
		relations, err := d.describe(ctx, schema, "")
		if err != nil {
			return nil, err
		}
		byName = make(map[string]*Relation, len(relations))
		for _, relation := range relations {
			byName[relation.Name] = relation
		}
		d.catalogue.listed[schema] = byName
	}
	relation := byName[name]
	delete(byName, name)
	return relation, nil
}

func (d *Database) describe(ctx context.Context, schema, name string) (relations []*Relation, err error) {
	err = d.Session(ctx, false, func(s *Session) error {
		relations, err = d.dialect.Describe(ctx, s, schema, name)
		return err
	})
	return relations, err
}

// Qualify returns SQL for a table's name. An empty schema is left out.
func (d *Database) Qualify(schema, name string) string {
	if schema == "" {
		return d.dialect.Quote(name)
	}
	return d.dialect.Quote(schema) + "." + d.dialect.Quote(name)
}
