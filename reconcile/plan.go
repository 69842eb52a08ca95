package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reconcile/reconcile/reconcile/value"
)

// The positions of a pair's sides.
const (
	source = iota
	target
)

var sideNames = [2]string{"source", "target"}

// onBothSides runs work for the source and the target at once, and names the side in its error.
func onBothSides(ctx context.Context, work func(ctx context.Context, n int) error) error {
	return together(ctx, len(sideNames), func(ctx context.Context, n int) error {
		if err := work(ctx, n); err != nil {
			return fmt.Errorf("%s: %w", sideNames[n], err)
		}
		return nil
	})
}

// plan settles the pair's columns, key and strategy.
func (c *comparison) plan(ctx context.Context) error {
	sides, inputs := make([]*side, 2), []Input{c.pair.Source, c.pair.Target}
	err := onBothSides(ctx, func(ctx context.Context, n int) (err error) {
		sides[n], err = describe(ctx, inputs[n], c.pair.OneOfMany)
		return err
	})
	if err != nil {
		return err
	}
	c.result.Name = cmp.Or(c.pair.Name, c.pair.Source.Name, sides[source].schema.Name, sides[target].schema.Name)
	if err := c.checkSides(sides); err != nil {
		return err
	}
	c.layout = &layout{sides: sides, columns: matchColumns(sides), secret: c.pair.Secret}
	if err := c.planColumns(); err != nil {
		return err
	}
	c.result.Key, c.result.KeyColumns, c.result.Columns = c.layout.keyNames(), c.layout.key, c.layout.describeColumns()
	return c.planStrategy(ctx)
}

func (c *comparison) checkSides(sides []*side) error {
	for n, s := range sides {
		s.limiter = c.env.limiters[n]
		c.result.Warnings = append(c.result.Warnings, s.schema.Warnings...)
		if AllOf(s.Where, c.pair.Where) != "" {
			c.result.LeftOut.Filtered = append(c.result.LeftOut.Filtered, sideNames[n])
		}
		if s.absent == nil {
			continue
		}
		creates := n == target && c.pair.Write != nil
		if !c.pair.OneOfMany && !creates || sides[1-n].absent != nil {
			return fmt.Errorf("%s: %w", sideNames[n], s.absent)
		}
		c.result.Schema.Absent = sideNames[n]
	}
	if schema := sides[source].schema; schema.Identity != "" && schema.Identity == sides[target].schema.Identity {
		if !schema.Static {
			return fmt.Errorf("the source and the target are the same table, %s; check both addresses", sides[source].Dataset)
		}
		c.result.Warnings = append(c.result.Warnings, "the source and the target are the same file")
	}
	return nil
}

// planColumns narrows the layout to the columns that are compared, and notes the rest.
func (c *comparison) planColumns() error {
	l, lenient, diff := c.layout, c.pair.OneOfMany, &c.result.Schema
	if err := l.applyMasks(c.pair.Rules, lenient); err != nil {
		return err
	}
	wanted, err := l.mark("columns", c.pair.Columns, lenient)
	if err != nil {
		return err
	}
	ignored, err := l.mark("ignore", c.pair.Ignore, lenient)
	if err != nil {
		return err
	}
	if len(c.pair.Key) == 0 {
		l.key, err = l.defaultKey(ignored)
	} else if len(l.columns) > 0 {
		l.key, err = l.findKey(c.pair.Key)
	}
	if err != nil {
		return err
	}
	if err := l.applyTypes(lenient); err != nil {
		return err
	}
	if err := l.setDomains(c.pair.Rules, lenient); err != nil {
		return err
	}
	for i, col := range l.columns {
		wanted[i] = (wanted[i] || len(c.pair.Columns) == 0) && !ignored[i]
		switch lacking := l.lacking(col); {
		case !wanted[i] && !slices.Contains(l.key, i):
			c.result.LeftOut.Columns = append(c.result.LeftOut.Columns, col.name)
		case wanted[i] && lacking == target:
			diff.SourceOnly, wanted[i] = append(diff.SourceOnly, col.name), false
		case wanted[i] && lacking == source:
			diff.TargetOnly, wanted[i] = append(diff.TargetOnly, col.name), false
		}
	}
	all := len(l.columns)
	if l.keep(wanted); len(l.columns) == 0 && all > 0 {
		return errors.New("no column is left to compare; pair columns of different names with --map")
	}
	l.bind()
	c.noteTypes()
	return l.prepareTyping()
}

// noteTypes lists the columns whose types differ by more than each engine's name for them.
func (c *comparison) noteTypes() {
	for i, col := range c.layout.columns {
		a, b := c.layout.sides[source].columns[i].Type, c.layout.sides[target].columns[i].Type
		note := TypeDiff{Column: col.name, Source: a.String(), Target: b.String()}
		if a.Engine != b.Engine {
			a.Engine, a.Native = b.Engine, b.Native
		}
		if a != b && note.Source != note.Target && a.Kind != value.Untyped && b.Kind != value.Untyped {
			c.result.Schema.Types = append(c.result.Schema.Types, note)
		}
	}
}
