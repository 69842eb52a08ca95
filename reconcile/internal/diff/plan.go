package diff

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/option"
)

// Plan chooses the pair's columns, key and strategy.
func (c *Comparison) Plan(ctx context.Context) error {
	sides, inputs := make([]*mapping.Side, 2), []option.Input{c.options.Source, c.options.Target}
	err := mapping.OnBothSides(ctx, func(ctx context.Context, n int) (err error) {
		sides[n], err = mapping.Describe(ctx, inputs[n], c.options.OneOfMany)
		return err
	})
	if err != nil {
		return err
	}
	c.description.Name = cmp.Or(c.options.Source.Name, sides[mapping.Source].Schema.Name,
		sides[mapping.Target].Schema.Name)
	if err := c.checkSides(sides); err != nil {
		return err
	}
	c.columns = mapping.New(sides, c.options.MatchNames, c.env.Spelling)
	if err := c.planColumns(); err != nil {
		return err
	}
	c.description.Key = c.columns.KeyNames()
	c.description.KeyColumns = c.columns.Key
	c.description.Columns = c.columns.DescribeColumns()
	if err := c.planFilters(ctx); err != nil {
		return err
	}
	if err := c.planReplication(ctx); err != nil {
		return err
	}
	return c.planStrategy(ctx)
}

func (c *Comparison) checkSides(sides []*mapping.Side) error {
	for n, s := range sides {
		s.Limiter = c.env.Limiters[n]
		c.description.Warnings = append(c.description.Warnings, s.Schema.Warnings...)
		if dataset.AllOf(s.Where, c.options.Where) != "" {
			c.description.LeftOut.Filtered = append(c.description.LeftOut.Filtered, mapping.SideNames[n])
		}
		if s.Absent == nil {
			continue
		}
		creates := n == mapping.Target && c.options.ForWriting
		if !c.options.OneOfMany && !creates || sides[1-n].Absent != nil {
			return fmt.Errorf("%s: %w", mapping.SideNames[n], s.Absent)
		}
		c.description.Schema.Absent = mapping.SideNames[n]
	}
	schema := sides[mapping.Source].Schema
	if schema.Identity != "" && schema.Identity == sides[mapping.Target].Schema.Identity {
		if !schema.Static {
			return fmt.Errorf("the source and the target are the same table, %s; check both addresses",
				sides[mapping.Source].Dataset)
		}
		c.description.Warnings = append(c.description.Warnings, "the source and the target are the same file")
	}
	return nil
}

// planColumns narrows the mapping to the columns that are compared, and notes the rest.
func (c *Comparison) planColumns() error {
	columns, schema := c.columns, &c.description.Schema
	wanted, err := columns.Apply(mapping.Options{
		Key: c.options.Key, Columns: c.options.Columns, Ignore: c.options.Ignore, Rules: c.options.Rules,
		Lenient: c.options.OneOfMany, LenientTypes: c.options.OneOfMany, Secret: c.options.Secret,
	})
	if err != nil {
		return err
	}
	if c.options.KeysOnly && len(columns.Key) == 0 && len(columns.Columns) > 0 && !c.options.OneOfMany {
		return c.env.Spelling.Errorf("--keys-only needs a key: name one with --key")
	}
	for i, col := range columns.Columns {
		switch lacking := columns.SideLacking(col); {
		case c.comparesKeysOnly():
			wanted[i] = false
		case !wanted[i] && !slices.Contains(columns.Key, i):
			c.description.LeftOut.Columns = append(c.description.LeftOut.Columns, col.Name)
		case wanted[i] && lacking == mapping.Target:
			schema.SourceOnly, wanted[i] = append(schema.SourceOnly, col.Name), false
		case wanted[i] && lacking == mapping.Source:
			schema.TargetOnly, wanted[i] = append(schema.TargetOnly, col.Name), false
		}
	}
	all := len(columns.Columns)
	if err := columns.Narrow(wanted); err != nil {
		return err
	}
	if len(columns.Columns) == 0 && all > 0 {
		return c.env.Spelling.Errorf("no column is left to compare; pair columns of different names with --map, " +
			"or use --header none for a file that has no header")
	}
	return nil
}

// comparesKeysOnly is false for a table of a whole database that has no key, whose whole rows are matched instead.
func (c *Comparison) comparesKeysOnly() bool {
	return c.options.KeysOnly && (c.columns == nil || len(c.columns.Key) > 0)
}

// planFilters gives each side's selection all that narrows its rows.
func (c *Comparison) planFilters(ctx context.Context) error {
	for _, s := range c.columns.Sides {
		s.Selection.Where, s.Selection.OwnRows = dataset.AllOf(s.Where, c.options.Where), c.options.OneOfMany
	}
	if err := c.limitTarget(ctx); err != nil {
		return err
	}
	if err := c.columns.CheckSharedFilter(ctx, c.options.Where); err != nil {
		return err
	}
	return c.planWindow(ctx)
}
