package members

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/job/internal/address"
	"github.com/reconcile/reconcile/reconcile/job/internal/open"
	"github.com/reconcile/reconcile/reconcile/job/internal/tables"
	"github.com/reconcile/reconcile/reconcile/naming"
)

// targetFinder identifies the targets of a member that has failed or is left out, without reading its source.
type targetFinder struct {
	Member
	datasets open.Datasets

	mu sync.Mutex
	// candidates has the tables that may be targets, by the names that settings know them by. It is nil until they are
	// listed, and listErr is then why they could not be.
	candidates map[string]address.Location
	listErr    error
	// described has the candidates that have been described.
	described map[string]open.Described
}

// claim is [reconcile.Member.Claim].
func (c *targetFinder) claim(ctx context.Context, other Member, table reconcile.Schema) *reconcile.Claim {
	if c.Unlisted {
		return &reconcile.Claim{Err: c.Err}
	}
	if c.Job == nil {
		return nil // Its values are refused, so it has no target.
	}
	source, target, err := address.Sides(c.Config, c.Job)
	if err != nil {
		target, err = address.Locate(c.Config, c.Job.Target, c.Job.Dir)
	}
	name := table.Name
	if err == nil {
		name, err = c.find(ctx, source, target, table)
		_, others, _ := address.Sides(other.Config, other.Job) // It has been planned.
		if name == "" || err != nil && !address.MayBeOneTable(target, others.WithTable(table.Name)) {
			return nil
		}
	}
	given := c.Job.SettingsFor(name, table.Name)
	claim := &reconcile.Claim{Filter: dataset.AllOf(target.Where, given.TargetWhere, given.Where), Err: err}
	others := other.constants(other.Job.SettingsFor(name, table.Name))
	for column, value := range c.constants(given) {
		if value != others[column] {
			claim.Constants = append(claim.Constants, column)
		}
	}
	return claim
}

// find returns the member's name for a table, or "" if that is not among its targets. With an error, it may be.
func (c *targetFinder) find(
	ctx context.Context, source, target address.Location, table reconcile.Schema,
) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.candidates == nil {
		c.candidates, c.described = map[string]address.Location{}, map[string]open.Described{}
		c.listErr = c.listCandidates(ctx, source, target)
	}
	if c.listErr != nil && c.picks(source, table.Name) {
		return table.Name, c.listErr
	}
	for name, loc := range c.candidates {
		if target.IsDatabase() && (!strings.EqualFold(loc.Table.Name, table.Name) ||
			!c.picks(source, name, loc.Table.Name)) {
			continue
		}
		own, known := c.described[name]
		if !known {
			own.Schema, own.Err = c.datasets.Describe(ctx, loc)
			c.described[name] = own
		}
		if own.Err != nil || own.Schema.SharesRows(table) {
			return name, own.Err
		}
	}
	return "", nil
}

func (c *targetFinder) listCandidates(ctx context.Context, source, target address.Location) error {
	if !target.IsDatabase() {
		c.candidates[target.Stem()] = target
		return nil
	}
	listed, err := tables.Finder{Pools: c.datasets.Pools, Job: c.Job}.Targets(ctx, source, target)
	for name, table := range listed {
		target.Table = table
		c.candidates[name] = target
	}
	if errors.Is(err, reconcile.ErrAbsent) {
		return nil
	}
	return err
}

// picks reports whether the member may write to a table of its target database that has these names.
func (c *targetFinder) picks(source address.Location, names ...string) bool {
	switch {
	case c.Job.MapTables != nil:
		return true
	case !source.IsDatabase():
		return len(naming.Pair([]string{source.Stem()}, names, true)) > 0
	}
	wanted, _ := naming.SplitGlobs(c.Job.Tables)
	return !c.ownTables || len(wanted) == 0 ||
		slices.ContainsFunc(wanted, func(glob string) bool { return naming.MatchesAny(glob, names) })
}
