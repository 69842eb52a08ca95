package sharing

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/diff"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/work"
	"github.com/reconcile/reconcile/reconcile/naming"
	"github.com/reconcile/reconcile/reconcile/option"
)

// Member is one member of a run.
type Member struct {
	Name string
	option.Sharing
	// Pairs is empty for a member that could not be opened, or is left out.
	Pairs []*Pair
}

// Pair is one of a member's pairs.
type Pair struct {
	Comparison *diff.Comparison
	Failed     bool
	// Deletes and Updates say what the pair may do to rows that the target has.
	Deletes, Updates bool

	member  *Member
	targets *targets
}

// targets knows which members have the same target table.
type targets struct {
	// unplanned has the members that are left out, or of which a pair could not be planned.
	unplanned []*Member
	// byTable has the pairs that have been planned, by the identity of each table that holds rows of their target.
	byTable map[string][]*Pair
}

// Survey tells each pair of the targets of all the members, as they are planned now. It comes before any check.
func Survey(members []*Member) {
	all := &targets{byTable: map[string][]*Pair{}}
	for _, m := range members {
		planned := len(m.Pairs) > 0
		for _, p := range m.Pairs {
			p.member, p.targets = m, all
			if p.Comparison.Describe().Columns == nil {
				planned = planned && !p.Failed
				continue
			}
			for _, table := range p.tables() {
				all.byTable[table] = append(all.byTable[table], p)
			}
		}
		if !planned && m.Claim != nil {
			all.unplanned = append(all.unplanned, m)
		}
	}
}

func (p *Pair) target() *mapping.Side { return p.Comparison.Mapping().Sides[mapping.Target] }

// tables returns the identities of the tables that hold the rows of the pair's target.
func (p *Pair) tables() (identities []string) {
	target := p.target()
	for i, table := range target.Schema.Family() {
		leftToOwnPair := i > 0 && target.Schema.Inherited && target.Selection.OwnRows
		if table.Identity != "" && !leftToOwnPair {
			identities = append(identities, table.Identity)
		}
	}
	return identities
}

// plannedOthers returns the planned pairs of other members whose targets share a table with the pair's.
func (p *Pair) plannedOthers() (others []*Pair) {
	seen := map[*Pair]bool{}
	for _, table := range p.tables() {
		for _, other := range p.targets.byTable[table] {
			if other.member != p.member && !seen[other] {
				others, seen[other] = append(others, other), true
			}
		}
	}
	return others
}

const undivided = "the target is shared with other members, and no filter or constant in the key divides it"

// CheckFindings fails a pair that would delete or update rows which may be another member's, and warns one that
// lists them as extra.
func (p *Pair) CheckFindings(ctx context.Context) (warning string, err error) {
	switch found := p.Comparison.Amounts(); {
	case found.Extra > 0 && p.Deletes, found.Changed > 0 && p.Updates:
		if err := p.CheckDivision(ctx); err != nil {
			return "", fmt.Errorf("nothing was written: %w", err)
		}
	case p.Comparison.Describe().Schema.Absent != "": // A source that is absent has no constants to divide by.
	case found.Extra > 0 && p.isUndivided(p.plannedFilters()):
		return undivided + ", so their rows count as extra", nil
	}
	return "", nil
}

// CheckDivision fails a pair that may delete or update, unless no row of its target is within another member's filter
// too.
func (p *Pair) CheckDivision(ctx context.Context) error {
	if !p.Deletes && !p.Updates || p.target().Absent != nil {
		return nil
	}
	target, harm := p.target(), "overwritten"
	if p.Deletes {
		harm = "deleted"
	}
	claimed, err := p.claimedFilters(ctx)
	others := append(p.plannedFilters(), claimed...)
	counter, counts := target.Dataset.(dataset.RowCounter)
	switch {
	case err != nil:
		return err
	case p.isUndivided(others):
		return errors.New(undivided + ", so their rows would be " + harm)
	case !counts:
		return nil
	}
	const filtersAtOnce = 100
	for filters := range slices.Chunk(others, filtersAtOnce) {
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
				"rows too, which could be %s", rows, harm)
		}
	}
	return nil
}

// isUndivided reports whether a pair shares its target, and it or another member takes all its rows. others has the
// other members' filters.
func (p *Pair) isUndivided(others []string) bool {
	own := p.target().Selection.Where
	return p.member.NeedsConstant && !p.isLimitedBy(p.member.Constants) ||
		len(others) > 0 && own == "" || slices.Contains(others, "") || slices.Contains(others, own)
}

// isLimitedBy reports whether one of some constant columns limits the pair's target.
func (p *Pair) isLimitedBy(constants []string) bool {
	isConstant := func(column string) bool { return naming.Find(constants, column) >= 0 }
	planned := p.Comparison.Describe()
	limiting := planned.LeftOut.Constants // These are the target's names, and the key may have the source's.
	return len(limiting) > 0 && slices.ContainsFunc(slices.Concat(limiting, planned.Key), isConstant)
}

// plannedFilters returns the conditions by which the other members' planned pairs pick their rows of a pair's target.
func (p *Pair) plannedFilters() (filters []string) {
	for _, other := range p.plannedOthers() {
		filters = append(filters, other.target().Selection.Where)
	}
	return filters
}

// claimedFilters is plannedFilters for the members that have no planned pair for the target. It fails for one whose
// target cannot be identified, and which would take all the rows if it were this one.
func (p *Pair) claimedFilters(ctx context.Context) (filters []string, err error) {
	s, table := p.targets, p.target().Schema
	planned := map[*Member]bool{}
	for _, other := range p.plannedOthers() {
		planned[other.member] = true
	}
	for _, m := range s.unplanned {
		if planned[m] || m == p.member {
			continue
		}
		switch claim := m.Claim(ctx, p.member.Name, table); {
		case claim == nil || p.isLimitedBy(claim.Constants):
		case claim.Err != nil && p.isUndivided([]string{claim.Filter}):
			return nil, fmt.Errorf("the target of member %s may be the same table, and cannot be identified: %w",
				m.Name, claim.Err)
		default:
			filters = append(filters, claim.Filter)
		}
	}
	return filters, nil
}
