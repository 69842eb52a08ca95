package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/work"
	"github.com/reconcile/reconcile/reconcile/naming"
)

// sharedTargets knows which members have the same target table, in which one's rows could pass for another's extra
// rows.
type sharedTargets struct {
	members []*memberRun
	// byTable has the pairs that have been planned, by the identity of their target.
	byTable map[string][]*pairRun
}

// surveyTargets tells each member of the targets of all, as they are planned now.
func surveyTargets(members []*memberRun) {
	s := sharedTargets{members, map[string][]*pairRun{}}
	for _, m := range members {
		m.targets = s
		for _, p := range m.runs {
			if p.comparison.Describe().Columns != nil && p.target().Schema.Identity != "" {
				table := p.target().Schema.Identity
				s.byTable[table] = append(s.byTable[table], p)
			}
		}
	}
}

func (p *pairRun) target() *mapping.Side { return p.comparison.Mapping().Sides[mapping.Target] }

func (p *pairRun) deletes() bool {
	return p.repair != nil && p.pair.Write.Delete && p.comparison.Describe().Schema.Absent != "source"
}

const undivided = "the target is shared with other members, and no filter or constant in the key divides it"

// checkExtraRows fails a pair that would delete rows which may be another member's, and warns one that lists them.
func (p *pairRun) checkExtraRows(ctx context.Context) error {
	s := p.member.targets
	switch {
	case p.comparison.Amounts().Extra == 0:
	case p.deletes():
		if err := p.checkDeletes(ctx); err != nil {
			return fmt.Errorf("nothing was written: %w", err)
		}
	case s.isUndivided(p):
		p.warnings = append(p.warnings, undivided+", so their rows count as extra")
	}
	return nil
}

// checkDeletes fails a pair that may delete, unless no row of its target is within another member's filter too.
func (p *pairRun) checkDeletes(ctx context.Context) error {
	s, target := p.member.targets, p.target()
	counter, counts := target.Dataset.(dataset.RowCounter)
	switch {
	case !p.deletes() || target.Absent != nil:
		return nil
	case s.isUndivided(p):
		return errors.New(undivided + ", so their rows would be deleted")
	case !counts:
		return nil
	}
	const filtersAtOnce = 100
	for filters := range slices.Chunk(s.otherFilters(p), filtersAtOnce) {
		both := target.Selection
		for i, filter := range filters {
			filters[i] = dataset.Operand(filter)
		}
		both.Where = dataset.AllOf(both.Where, strings.Join(filters, " OR "))
		rows, err := work.Retry(ctx, func() (int64, error) { return counter.Count(ctx, both) })
		if err != nil {
			return fmt.Errorf("check that the filters divide the target: %w", err)
		}
		if rows > 0 {
			return fmt.Errorf("the filters do not divide the target: another member's selects %d of this one's "+
				"rows too, which could be deleted", rows)
		}
	}
	return nil
}

// isUndivided reports whether a pair shares its target, and it or another member takes all its rows.
func (s sharedTargets) isUndivided(p *pairRun) bool {
	own, others := p.target().Selection.Where, s.otherFilters(p)
	isOwn := func(column string) bool { return naming.Find(p.member.Constants, column) >= 0 }
	key := p.comparison.Describe().Key // Without one, whole rows are matched, and every constant limits the target.
	byConstant := p.member.Constants != nil && (len(key) == 0 || slices.ContainsFunc(key, isOwn))
	return p.member.NeedsConstant && (!byConstant || own == "") ||
		len(others) > 0 && own == "" || slices.Contains(others, "") || slices.Contains(others, own)
}

// otherFilters returns the conditions by which the other members pick their rows of a pair's target.
func (s sharedTargets) otherFilters(p *pairRun) (filters []string) {
	planned := map[*memberRun]bool{p.member: true}
	for _, other := range s.byTable[p.target().Schema.Identity] {
		if planned[other.member] = true; other.member != p.member {
			filters = append(filters, other.target().Selection.Where)
		}
	}
	for _, m := range s.members {
		if !planned[m] && m.Target != "" && m.Target == p.member.Target {
			filters = append(filters, m.Filter)
		}
	}
	return filters
}
