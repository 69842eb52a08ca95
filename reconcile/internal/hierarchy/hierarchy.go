package hierarchy

import (
	"context"
	"fmt"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/diff"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/work"
)

// Pair is one planned pair of tables.
type Pair struct {
	Comparison *diff.Comparison
	// Task gets the error of a pair that fails the check.
	Task   *work.Task
	Writes bool
	// Warn is told of a new table that will not inherit as its source does.
	Warn func(warning string)
}

// Check fails the pairs that cannot be compared one by one.
func Check(ctx context.Context, pairs []*Pair) {
	for side := range mapping.SideNames {
		byIdentity := map[string]*Pair{}
		for _, p := range pairs {
			byIdentity[p.schema(side).Identity] = p
		}
		for _, p := range pairs {
			var descendants []*Pair
			for _, table := range p.schema(side).Descendants {
				if descendant := byIdentity[table.Identity]; descendant != nil {
					descendants = append(descendants, descendant)
				}
			}
			p.check(ctx, side, descendants)
		}
	}
}

func (p *Pair) schema(side int) dataset.Schema { return p.Comparison.Mapping().Sides[side].Schema }

// check fails a pair together with those of its descendants on one side, if they do not match the other side.
func (p *Pair) check(ctx context.Context, side int, descendants []*Pair) {
	name, cause := p.schema(side).Name, p.mismatch(ctx, side, descendants)
	for _, related := range append(descendants, p) {
		creates := related.Writes && related.Comparison.Describe().Schema.Absent == "target"
		switch {
		case related.Task.Err != nil:
		case cause != "":
			related.Task.Err = fmt.Errorf("the %s's table %s %s, so these tables cannot be paired one by one: "+
				"leave them out, and name it by itself (#%[2]s) to compare all their rows",
				mapping.SideNames[side], name, cause)
		case creates && related != p:
			related.Warn("the new table does not inherit from " + name + " as the source's does")
		}
	}
}

// mismatch says how one side's table and the pairs of its descendants fail to match the other side, or returns "".
func (p *Pair) mismatch(ctx context.Context, side int, descendants []*Pair) string {
	other, otherName := p.schema(1-side), mapping.SideNames[1-side]
	switch own := p.schema(side); {
	case !own.Inherited && len(descendants) > 0:
		return "has a partition that is a table of its own in the " + otherName
	case !own.Inherited:
		return ""
	case len(other.Descendants) > 0 && !other.Inherited:
		return "has tables that inherit from it, where the " + otherName + " has partitions"
	case p.Writes && p.holdsDescendantRows(ctx, side, descendants):
		return "has tables that inherit from it, whose rows the " + otherName + " holds in one table"
	}
	return ""
}

// holdsDescendantRows reports whether the other side's table holds rows of this side's descendants, of which some
// have no table there to be paired with. If that cannot be told, the pair fails.
func (p *Pair) holdsDescendantRows(ctx context.Context, side int, descendants []*Pair) (holds bool) {
	unpaired := len(p.schema(side).Descendants)
	for _, descendant := range descendants {
		if descendant.Comparison.Describe().Schema.Absent == "" {
			unpaired--
		}
	}
	if unpaired == 0 || p.Comparison.Describe().Schema.Absent != "" {
		return false
	}
	p.Task.Do(ctx, func(ctx context.Context) (err error) {
		holds, err = p.Comparison.DescendantsHoldAny(ctx, side)
		return err
	})
	return holds
}
