package diff

import (
	"bytes"
	"context"
	"fmt"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/extsort"
	"github.com/reconcile/reconcile/reconcile/internal/load"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/value"
)

// sources returns the source if it is made of several, or else nil.
func (c *Comparison) sources() dataset.Composite {
	if composite, ok := c.options.Source.Dataset.(dataset.Composite); ok && len(composite.Shards()) > 1 {
		return composite
	}
	return nil
}

// hasNoFile reports whether every row comes typed, so that some keys can be compared without a reading of them all.
func (c *Comparison) hasNoFile() bool {
	return c.bothLive() && !c.columns.Sides[mapping.Source].Schema.PartlyStatic
}

// takeSourceRows notes how many rows of each source have been read since the last call.
func (c *Comparison) takeSourceRows() {
	if sources := c.sources(); sources != nil {
		c.sourceRows = sources.TakeRowCounts()
	}
}

// CountBySource divides the counts among the sources, if there are several. Call it after the last reading.
func (c *Comparison) CountBySource(ctx context.Context) ([]drift.SourceCounts, error) {
	if c.sources() == nil {
		return nil, nil
	}
	shards := c.sources().Shards()
	counts := make([]drift.SourceCounts, len(shards))
	for i, m := range shards {
		counts[i] = drift.SourceCounts{Name: m.Name, Source: m.Base.String()}
		if !c.pass.resumed && c.Coverage().ChangeColumn == "" && c.window == nil {
			counts[i].Rows = &c.sourceRows[i]
		}
	}
	if owner := c.ownerByConstants(); owner != nil {
		return counts, c.countByOwner(ctx, counts, owner)
	}
	for i := 0; i < len(shards) && c.Differences().Len() > c.Counts().Extra; i++ {
		if err := c.countByLookups(ctx, &counts[i], shards[i]); err != nil {
			return nil, fmt.Errorf("source: %w", err)
		}
	}
	return counts, nil
}

// ownerByConstants returns a function that gives the position of the source whose constants a row has. It returns nil
// unless the constants tell every source from the others.
func (c *Comparison) ownerByConstants() func(row value.Cells) (int, bool) {
	constants := c.constants(c.allColumns())
	var key []byte
	encode := func(values value.Cells) []byte {
		key = key[:0]
		for i, v := range values.All() {
			key = c.columns.Columns[constants.Positions[i]].Domain().AppendKey(key, v)
		}
		return key
	}
	owners := map[string]int{}
	for i, values := range constants.Values {
		owners[string(encode(values))] = i
	}
	if len(owners) < max(len(constants.Values), 2) {
		return nil
	}
	var values value.Cells
	return func(row value.Cells) (int, bool) {
		values = row.Pick(values[:0], constants.Positions)
		owner, ok := owners[string(encode(values))]
		return owner, ok
	}
}

func (c *Comparison) countByOwner(
	ctx context.Context, counts []drift.SourceCounts, owner func(value.Cells) (int, bool),
) error {
	repeated := map[int]bool{}
	streams := []extsort.Stream{c.Differences().Stream()}
	return extsort.Join(ctx, streams, func(key []byte, groups []extsort.Group) error {
		clear(repeated)
		for encoded := range groups[0].Rows() {
			f := DecodeRow(key, encoded)
			i, owned := owner(f.AnyRow())
			if !owned {
				continue
			}
			addStatus(&counts[i], f.Status)
			if f.Repeated && !repeated[i] && len(c.columns.Key) > 0 {
				repeated[i] = true
				counts[i].DuplicateKeys++
			}
		}
		return nil
	})
}

func addStatus(counts *drift.SourceCounts, status drift.Kind) {
	switch status {
	case drift.Missing:
		counts.Missing++
	case drift.Changed:
		counts.Changed++
	default:
		counts.Extra++
	}
}

// countByLookups asks a source which of the keys that differ are its own.
func (c *Comparison) countByLookups(ctx context.Context, counts *drift.SourceCounts, m dataset.Shard) error {
	const alwaysLookedUp, share = 1000, 10
	own, err := m.Dataset.Describe(ctx)
	if err != nil {
		return err
	}
	side, differences, rows := *c.columns.Sides[mapping.Source], c.Differences(), c.env.Memory.NewSorter()
	defer rows.Reset()
	side.Dataset, side.Schema.FindLimit = m.Dataset, max(alwaysLookedUp, own.Rows/share)
	keys := KeysOf(differences, differences.Len())
	if err := load.ByKey(ctx, c.env.WithoutProgress(), c.columns, &side, side.Selection, keys, rows); err != nil {
		return err
	}
	streams := []extsort.Stream{differences.Stream(), rows.Stream()}
	return extsort.Join(ctx, streams, func(key []byte, groups []extsort.Group) error {
		if !groups[0].Present() || !groups[1].Present() {
			return nil
		}
		if DecodeRow(key, groups[0].First()).Repeated && len(c.columns.Key) > 0 {
			counts.DuplicateKeys++
		}
		for encoded := range groups[0].Rows() {
			// Of a key's several rows, the source's are those with the same cells as its own.
			f := DecodeRow(key, encoded)
			if f.Status != drift.Extra && (!f.Repeated || bytes.Equal(f.Rows[mapping.Source], groups[1].First())) {
				addStatus(counts, f.Status)
			}
		}
		return nil
	})
}
