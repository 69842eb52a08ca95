package compose

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// A union is read by key ranges in three levels:
//
//   - A group is the shards that have the same constants in the key. Groups share no key, so the ranges go through one
//     group after another.
//   - A class is the shards of a group that also have the same constants outside the key. Each class is hashed against
//     the target's rows that have those.
//   - A part is one shard, paired with the target. A range in which only one shard of a class has rows is hashed as
//     that pair would hash it. Any other is fetched.

type group struct {
	// key lays out the union's keys around those of the readers, which lack the constants.
	key     template
	classes []*class
	// target reads the target's rows of the group, and targetRow lays out whole rows around those.
	target    dataset.RangeReader
	targetRow template
	// strays reads the target's rows that belong to no class. It is nil where there can be none.
	strays dataset.RangeReader
}

type class struct {
	// constants has the values of all the constants, in the key or not.
	constants value.Cells
	parts     []*part
}

type part struct {
	*shard
	*selection
	dataset.Chunking
}

// maxPasses bounds the passes that the target makes over its rows, one for each class or shard.
const maxPasses = 16

const unselectable = "the target cannot select its rows by the constants"

// pairing is a union and its target.
type pairing struct {
	tables
	peer    dataset.Dataset
	peerSel dataset.Selection
}

// Chunk implements [dataset.Chunker]. The target's selection must be limited to the constants of the key.
func (u tables) Chunk(
	ctx context.Context, sel dataset.Selection, peer dataset.Dataset, peerSel dataset.Selection,
) (dataset.Chunking, error) {
	selections, err := u.selectAll(ctx, sel)
	if err != nil {
		return dataset.Chunking{}, err
	}
	c, parts := pairing{u, peer, peerSel}, make([]*part, len(u.shards))
	if why := c.whyNoRanges(selections); why != "" {
		return dataset.Chunking{Why: why}, nil
	}
	err = askEach(ctx, u, sel, func(ctx context.Context, m *shard, table dataset.Chunker, s *selection) error {
		positions, values := s.columns.constants()
		theirs, err := c.pinned(ctx, positions, values)
		if err == nil {
			parts[m.number] = &part{shard: m, selection: s}
			parts[m.number].Chunking, err = table.Chunk(ctx, s.own, peer, theirs)
		}
		return err
	})
	if errors.Is(err, errors.ErrUnsupported) {
		return dataset.Chunking{Why: unselectable}, nil
	}
	if err != nil {
		return dataset.Chunking{}, err
	}
	return c.combine(ctx, parts)
}

// whyNoRanges returns what rules ranges out before any shard is asked, or "".
func (c pairing) whyNoRanges(selections []*selection) string {
	_, matches := c.peer.(dataset.Matcher)
	_, chunks := c.peer.(dataset.Chunker)
	first, _ := selections[0].columns.constants()
	switch {
	case !chunks || !matches && first != nil:
		return "the target cannot be read by key ranges"
	case len(selections[0].own.Key) == 0:
		return "the key has only constants"
	}
	return c.whyUnlike(selections)
}

// whyUnlike names two shards that have different columns as constants, or returns "".
func (c pairing) whyUnlike(selections []*selection) string {
	first, _ := selections[0].columns.constants()
	for i, s := range selections {
		if own, _ := s.columns.constants(); !slices.Equal(own, first) {
			return fmt.Sprintf("%s and %s do not set the same columns", c.shards[0].Name, c.shards[i].Name)
		}
	}
	return ""
}

// pinned returns the target's selection for the rows that have some values at some positions, less those columns.
func (c pairing) pinned(ctx context.Context, positions []int, values value.Cells) (dataset.Selection, error) {
	sel := c.peerSel
	if positions == nil {
		return sel, nil
	}
	sel.Columns, sel.Key, sel.Pinned = nil, nil, c.names(positions)
	for i, name := range c.peerSel.Columns {
		if !slices.Contains(positions, i) {
			sel.Columns = append(sel.Columns, name)
		}
	}
	for _, i := range c.peerSel.Key {
		if at := slices.Index(sel.Columns, c.peerSel.Columns[i]); at >= 0 {
			sel.Key = append(sel.Key, at)
		}
	}
	condition, err := c.peer.(dataset.Matcher).Matching(ctx, sel.Pinned, []value.Cells{values})
	sel.Where = dataset.AllOf(sel.Where, condition)
	return sel, err
}

// names returns the target's names for the columns at some positions.
func (c pairing) names(positions []int) []string {
	names := make([]string, len(positions))
	for i, position := range positions {
		names[i] = c.peerSel.Columns[position]
	}
	return names
}

// combine makes one chunking of the shards'.
func (c pairing) combine(ctx context.Context, parts []*part) (dataset.Chunking, error) {
	whole := dataset.Chunking{InValueOrder: true}
	for _, p := range parts {
		why := p.Why
		if len(parts) > 1 && why != "" {
			why = "for " + p.Name + ", " + why
		}
		switch {
		case p.Readers[0] == nil:
			return dataset.Chunking{Why: why}, nil
		case !slices.Equal(p.KeyOrder, parts[0].KeyOrder):
			return dataset.Chunking{Why: "the indexes of the sources have the key's columns in different orders"}, nil
		}
		// Where only some shards can hash, the ranges of the others are fetched.
		whole.Digests, whole.InValueOrder = whole.Digests || p.Digests, whole.InValueOrder && p.InValueOrder
		whole.Why = cmp.Or(whole.Why, why)
	}
	groups := groupParts(parts)
	for _, g := range groups {
		if why, err := c.setTarget(ctx, g); why != "" || err != nil {
			return dataset.Chunking{Why: why}, err
		}
		if len(g.classes) > maxPasses {
			whole.Digests = false
			whole.Why = "the constants of so many sources divide the target only if they are part of the key"
		}
	}
	whole.InValueOrder = whole.InValueOrder && len(groups) == 1
	ranges := &groupRanges{groups: groups, rows: c.rows}
	whole.Readers, whole.DigestBoth = [2]dataset.RangeReader{sourceReader{ranges}, targetReader{ranges}}, ranges.digests
	return whole, nil
}

func groupParts(parts []*part) (groups []*group) {
	byKey := map[string]*group{}
	for _, p := range parts {
		_, inKey := p.key.constants()
		g := byKey[string(inKey)]
		if g == nil {
			g = &group{key: p.key}
			groups, byKey[string(inKey)] = append(groups, g), g
		}
		_, constants := p.columns.constants()
		at := slices.IndexFunc(g.classes, func(c *class) bool { return bytes.Equal(c.constants, constants) })
		if at < 0 {
			at, g.classes = len(g.classes), append(g.classes, &class{constants: constants})
		}
		g.classes[at].parts = append(g.classes[at].parts, p)
	}
	return groups
}

// setTarget gives a group its readers of the target, or says why there are none.
func (c pairing) setTarget(ctx context.Context, g *group) (why string, err error) {
	first := g.classes[0].parts[0]
	constants, _ := first.columns.constants()
	var inKey []int
	var keyValues value.Cells
	g.targetRow = slices.Clone(first.columns)
	for _, i := range constants {
		if v := g.targetRow[i].constant; slices.Contains(c.peerSel.Key, i) {
			inKey, keyValues = append(inKey, i), keyValues.Append(v.Kind, v.Bytes)
		} else {
			g.targetRow[i] = origin{column: c.peerSel.Columns[i]}
		}
	}
	if len(inKey) == len(constants) {
		g.target = first.Readers[1]
		return "", nil
	}

	whole, err := c.pinned(ctx, inKey, keyValues)
	if err != nil {
		return "", err
	}
	var tuples []value.Cells
	for _, class := range g.classes {
		tuples = append(tuples, class.constants)
	}
	inClass, err := c.peer.(dataset.Matcher).Matching(ctx, c.names(constants), tuples)
	if err != nil {
		return "", err
	}
	strays := whole
	strays.Where, strays.Columns, strays.Key = dataset.AllOf(whole.Where, "("+inClass+") IS NOT TRUE"), nil, nil
	for k, i := range whole.Key {
		strays.Columns, strays.Key = append(strays.Columns, whole.Columns[i]), append(strays.Key, k)
	}
	// Paired with itself, the target has readers only if its key is unique. So equal rows cannot hide a key that two
	// classes share.
	for reader, sel := range map[*dataset.RangeReader]dataset.Selection{&g.target: whole, &g.strays: strays} {
		alone, err := c.peer.(dataset.Chunker).Chunk(ctx, sel, c.peer, sel)
		*reader = alone.Readers[1]
		if *reader == nil || !slices.Equal(alone.KeyOrder, first.KeyOrder) {
			return "a constant outside the key needs a unique index on the target's key", err
		}
	}
	return "", nil
}
