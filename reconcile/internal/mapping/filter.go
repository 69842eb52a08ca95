package mapping

import (
	"context"
	"strings"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/work"
)

// CheckSharedFilter fails if time zones make one condition select different spans of time on different sides.
func (m *Mapping) CheckSharedFilter(ctx context.Context, condition string) error {
	if strings.TrimSpace(condition) == "" {
		return nil
	}
	var first *Side
	var expected dataset.ZoneEffect
	for _, s := range m.Sides {
		zoned, ok := s.Dataset.(dataset.Zoned)
		if !ok || s.HasNoColumns() {
			continue
		}
		effect, err := work.Retry(ctx, func() (dataset.ZoneEffect, error) { return zoned.ZoneEffect(ctx, condition) })
		switch {
		case err != nil:
			return err
		case first == nil:
			first, expected = s, effect
		case effect.Shift != expected.Shift:
			return m.spelling.Errorf(
				"the shared filter is on time, and would select different spans in different time zones: "+
					"on %s %s, but on %s %s; "+
					"use --since, give each side a filter of its own, or set the connections' timezone",
				first.Dataset, expected.Zones, s.Dataset, effect.Zones,
			)
		}
	}
	return nil
}
