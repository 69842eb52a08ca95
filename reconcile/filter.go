package reconcile

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// AllOf joins SQL conditions with AND, and leaves out the empty ones.
func AllOf(conditions ...string) string {
	conditions = slices.DeleteFunc(conditions, func(c string) bool { return strings.TrimSpace(c) == "" })
	if len(conditions) < 2 {
		return strings.Join(conditions, "")
	}
	// Each condition ends its line, since it may end in a comment.
	return "(" + strings.Join(conditions, "\n) AND (") + "\n)"
}

// keepsKey returns the condition for the source's rows whose key is not to be deleted from the target, if the
// sides share a filter: the rows outside that filter, and the source's own. One condition covers both, so that a
// row cannot slip from one to the other between two readings. A filter that each side has word for word is shared too.
func (p *Pair) keepsKey() (condition string, shared bool) {
	common, own := AllOf(p.Where), AllOf(p.Source.Where)
	switch {
	case own == "" || own == AllOf(p.Target.Where):
		return "", common != "" || own != ""
	case common == "":
		return "", false
	}
	return fmt.Sprintf("CASE WHEN (%s\n) THEN (%s\n) ELSE 1 = 1 END", common, own), true
}

// checkSharedFilter fails if time zones make one condition select different spans of time on different sides.
func checkSharedFilter(ctx context.Context, condition string, sides []*side) error {
	if strings.TrimSpace(condition) == "" {
		return nil
	}
	var first *side
	var expected ZoneEffect
	for _, s := range sides {
		zoned, ok := s.Dataset.(Zoned)
		if !ok || s.hollow() {
			continue
		}
		effect, err := retry(ctx, func() (ZoneEffect, error) { return zoned.ZoneEffect(ctx, condition) })
		switch {
		case err != nil:
			return err
		case first == nil:
			first, expected = s, effect
		case effect.Shift != expected.Shift:
			return fmt.Errorf("the shared filter is on time, and would select different spans in different time zones: "+
				"on %s %s, but on %s %s; use --since, give each side a filter of its own, or set the connections' timezone",
				first.Dataset, expected.Zones, s.Dataset, effect.Zones)
		}
	}
	return nil
}

// planFilters gives each side's selection all that narrows its rows.
func (c *comparison) planFilters(ctx context.Context) error {
	for _, s := range c.layout.sides {
		s.selection.Where, s.selection.OwnRows = AllOf(s.Where, c.pair.Where), c.pair.OneOfMany
	}
	if err := checkSharedFilter(ctx, c.pair.Where, c.layout.sides); err != nil {
		return err
	}
	return c.planWindow(ctx)
}
