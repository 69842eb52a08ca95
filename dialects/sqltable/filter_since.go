package sqltable

import (
	"context"
	"fmt"
	"time"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// recent returns the condition for the rows of a window. A time without a zone is taken to be in the filters' zone.
func (v *View) recent(ctx context.Context, window dataset.Window) (string, error) {
	c, db := v.Relation.Column(window.Column), v.table.db
	if c == nil {
		return "", fmt.Errorf("no column %q", window.Column)
	}
	// Just before the clocks go back, later rows show earlier times.
	offset, err := db.leastOffset(ctx, window.Cutoff, window.Cutoff.Add(time.Hour))
	if err != nil {
		return "", err
	}
	utc := window.Cutoff.UTC()
	cutoff := utc.Add(offset)
	if db.syntax.Since != nil {
		return db.syntax.Since(c, utc.Format(time.DateTime), cutoff.Format(time.DateTime)), nil
	}
	// In a session that is not in UTC, a server may read the literal for an instant as a local time.
	if c.Type.Kind == value.Instant && (!c.ZoneDependent || v.zone == "") {
		cutoff = utc
	} else if c.Type.Kind == value.Instant && db.zone.approximate {
		cutoff = utc.Add(time.Duration(db.zone.presentOffset) * time.Second)
	}
	if !c.Type.Kind.Dated() {
		return "", fmt.Errorf("column %q is of type %s, and should be a date or a timestamp", c.Name, c.Type)
	}
	literal, ok := db.dialect.Literal(c, value.Value{
		Kind: c.Type.Kind, Bytes: value.AppendTime(nil, cutoff, c.Type.Kind),
	})
	if !ok {
		return "", fmt.Errorf("column %q cannot hold the cutoff", c.Name)
	}
	return c.Quoted + " >= " + literal, nil
}

// CutoffOffset implements [dataset.LocalClock].
func (t *Table) CutoffOffset(ctx context.Context, window dataset.Window) (time.Duration, error) {
	relation, err := t.Relation(ctx)
	if err != nil || t.db.options.Zone != nil || relation.Column(window.Column).Type.Kind == value.Instant {
		return 0, err
	}
	offset, err := t.db.leastOffset(ctx, window.Cutoff)
	return offset, t.wrap(err)
}
