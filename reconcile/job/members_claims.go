package job

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/naming"
)

// claimant identifies the targets of a member that has failed or is left out, without reading its source.
type claimant struct {
	member
	// unlisted is set if it stands for members whose values could not be listed.
	unlisted bool

	mu sync.Mutex
	// candidates has the tables that may be targets, by the names that settings know them by. It is nil until they are
	// listed, and listErr is then why they could not be.
	candidates map[string]location
	listErr    error
	// identities has those of the candidates that have been described.
	identities map[string]identity
}

// identity is a table's [reconcile.Schema.Identity], which is empty if it is absent, or else why that is not known.
type identity struct {
	text string
	err  error
}

// claim is [reconcile.Member.Claim].
func (c *claimant) claim(ctx context.Context, other member, table reconcile.Schema) *reconcile.Claim {
	if c.unlisted {
		return &reconcile.Claim{Err: c.err}
	}
	if c.jobRun == nil {
		return nil // Its values are refused, so it has no target.
	}
	source, target, err := c.locateSides(c.job)
	if err != nil {
		target, err = c.locate(c.job.Target, c.job.Dir)
	}
	name := table.Name
	if err == nil {
		name, err = c.find(ctx, source, target, table)
		_, others, _ := other.locateSides(other.job) // It has been planned.
		if name == "" || err != nil && !mayBeOneTable(target, others.withTable(table.Name)) {
			return nil
		}
	}
	settings := settingsFor(c.job, name, table.Name)
	claim := &reconcile.Claim{Filter: dataset.AllOf(target.where, settings.TargetWhere, settings.Where), Err: err}
	others := other.constants(settingsFor(other.job, name, table.Name))
	for column, value := range c.constants(settings) {
		if value != others[column] {
			claim.Constants = append(claim.Constants, column)
		}
	}
	return claim
}

// find returns the member's name for a table, or "" if that is not among its targets. With an error, it may be.
func (c *claimant) find(ctx context.Context, source, target location, table reconcile.Schema) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.candidates == nil {
		c.candidates, c.identities = map[string]location{}, map[string]identity{}
		c.listErr = c.listCandidates(ctx, source, target)
	}
	if c.listErr != nil && c.picks(source, table.Name) {
		return table.Name, c.listErr
	}
	for name, loc := range c.candidates {
		if target.isDatabase() && (!strings.EqualFold(loc.table.name, table.Name) ||
			!c.picks(source, name, loc.table.name)) {
			continue
		}
		id, known := c.identities[name]
		if !known {
			schema, err := c.describe(ctx, loc)
			id = identity{schema.Identity, err}
			c.identities[name] = id
		}
		if id.err != nil || id.text != "" && id.text == table.Identity {
			return name, id.err
		}
	}
	return "", nil
}

func (c *claimant) listCandidates(ctx context.Context, source, target location) error {
	if !target.isDatabase() {
		c.candidates[target.stem()] = target
		return nil
	}
	var listed listing
	target, err := c.narrowToSchema(ctx, target, source)
	if err == nil {
		listed, err = c.list(ctx, target, source.isDatabase() && source.table.schema+target.table.schema == "")
	}
	for name, table := range listed.tables {
		target.table = table
		c.candidates[name] = target
	}
	if errors.Is(err, reconcile.ErrAbsent) {
		return nil
	}
	return err
}

// picks reports whether the member may write to a table of its target database that has these names.
func (c *claimant) picks(source location, names ...string) bool {
	switch {
	case c.job.MapTables != nil:
		return true
	case !source.isDatabase():
		return len(naming.Pair([]string{source.stem()}, names, true)) > 0
	}
	wanted := slices.DeleteFunc(slices.Clone(c.job.Tables), func(glob string) bool {
		return strings.HasPrefix(glob, "!")
	})
	return !c.ownTables || len(wanted) == 0 ||
		slices.ContainsFunc(wanted, func(glob string) bool { return matchesAny(glob, names) })
}

// mayBeOneTable reports whether two addresses may lead to one table. Hosts prove nothing, as a server has many names.
func mayBeOneTable(a, b location) bool {
	alike := func(x, y string) bool { return x == "" || y == "" || strings.EqualFold(x, y) }
	if a.path() != "" || b.path() != "" {
		first, _ := os.Stat(a.path()) // A file that is not there is the same as no other.
		second, _ := os.Stat(b.path())
		return os.SameFile(first, second) && alike(a.table.name, b.table.name)
	}
	databaseA, schemaA := a.namespace()
	databaseB, schemaB := b.namespace()
	return alike(databaseA, databaseB) && alike(schemaA, schemaB) && alike(a.table.name, b.table.name)
}

// namespace returns the database and the schema that an address on a server names, if it does.
func (loc location) namespace() (database, schema string) {
	server, database, _ := splitURL(loc.connection.URL.Reveal())
	database = strings.TrimPrefix(database, "/")
	if strings.HasPrefix(strings.ToLower(server), "postgres") {
		return database, loc.table.schema
	}
	return cmp.Or(loc.table.schema, database), "" // Elsewhere a schema takes the place of the URL's.
}
