package reconcile

import (
	"context"
	"fmt"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
)

// failOverlaps fails the pairs of a whole database whose two sides divide the same rows among tables in different
// ways. A table is paired without the tables that inherit from it, but with its partitions. So where inheritance
// meets partitions or a single table, rows would seem missing or extra, and a sync would double or delete them.
func failOverlaps(ctx context.Context, runs []*pairRun) {
	for side := range mapping.SideNames {
		var compared []*pairRun
		byIdentity := map[string]*pairRun{}
		for _, p := range runs {
			if p.pair.OneOfMany && p.comparison.Mapping() != nil {
				compared, byIdentity[p.schema(side).Identity] = append(compared, p), p
			}
		}
		for _, p := range compared {
			var descendants []*pairRun
			for _, table := range p.schema(side).Descendants {
				if descendant := byIdentity[table.Identity]; descendant != nil {
					descendants = append(descendants, descendant)
				}
			}
			p.checkHierarchy(ctx, side, descendants)
		}
	}
}

func (p *pairRun) schema(side int) dataset.Schema { return p.comparison.Mapping().Sides[side].Schema }

// overlap says how one side's table and the pairs of its descendants fail to match the other side, or returns "".
func (p *pairRun) overlap(ctx context.Context, side int, descendants []*pairRun) string {
	other, otherName := p.schema(1-side), mapping.SideNames[1-side]
	switch own := p.schema(side); {
	case !own.Inherited && len(descendants) > 0:
		return "has a partition that is a table of its own in the " + otherName
	case !own.Inherited:
		return ""
	case len(other.Descendants) > 0 && !other.Inherited:
		return "has tables that inherit from it, where the " + otherName + " has partitions"
	case p.pair.Write != nil && p.holdsDescendantRows(ctx, side, descendants):
		return "has tables that inherit from it, whose rows the " + otherName + " holds in one table"
	}
	return ""
}

// holdsDescendantRows reports whether the other side's table holds rows of this side's descendants, of which some
// have no table there to be paired with. If that cannot be told, the pair fails.
func (p *pairRun) holdsDescendantRows(ctx context.Context, side int, descendants []*pairRun) (holds bool) {
	unpaired := len(p.schema(side).Descendants)
	for _, descendant := range descendants {
		if descendant.comparison.Describe().Schema.Absent == "" {
			unpaired--
		}
	}
	if unpaired == 0 || p.comparison.Describe().Schema.Absent != "" {
		return false
	}
	p.task.Do(ctx, func(ctx context.Context) (err error) {
		holds, err = p.comparison.DescendantsHoldAny(ctx, side)
		return err
	})
	return holds
}

// checkHierarchy fails a pair together with those of its descendants on one side, if they overlap.
func (p *pairRun) checkHierarchy(ctx context.Context, side int, descendants []*pairRun) {
	name, cause := p.schema(side).Name, p.overlap(ctx, side, descendants)
	for _, related := range append(descendants, p) {
		creates := related.pair.Write != nil && related.comparison.Describe().Schema.Absent == "target"
		switch {
		case related.task.Err != nil:
		case cause != "":
			related.task.Err = fmt.Errorf("the %s's table %s %s, so these tables cannot be paired one by one: "+
				"leave them out, and name it by itself (#%[2]s) to compare all their rows",
				mapping.SideNames[side], name, cause)
		case creates && related != p:
			related.warnings = append(related.warnings,
				"the new table does not inherit from "+name+" as the source's does")
		}
	}
}
