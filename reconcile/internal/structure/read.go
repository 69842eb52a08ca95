package structure

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/work"
)

// batchSize is the most tables to ask about at once. A statement locks each table that it reads.
const batchSize = 64

// read gives the pairs' tables their sequences and, for a full comparison, their structure. Otherwise only the target's
// sequences are read, and a failure to do so does not fail the pair.
func read(ctx context.Context, pairs []*Pair, workers int) {
	type group struct {
		catalogue dataset.Catalogue
		full      bool
	}
	groups := map[group][]*table{}
	for _, p := range pairs {
		for n, t := range p.tables {
			if p.Err == nil && t.catalogue != nil && (p.Full && p.hasTables() || n == mapping.Target) {
				key := group{t.catalogue, p.Full && p.hasTables()}
				groups[key] = append(groups[key], t)
			}
		}
	}
	for key, tables := range groups {
		work.ForEach(slices.Collect(slices.Chunk(tables, batchSize)), workers, func(batch []*table) {
			readBatch(ctx, batch, key.full)
		})
		for _, t := range tables {
			switch {
			case t.err == nil:
			case key.full || ctx.Err() != nil:
				t.pair.Err = fmt.Errorf("%s: read the structure: %w", mapping.SideNames[t.n], t.err)
			default:
				t.pair.Findings.Unread = "the target's sequences could not be read, to see whether they are behind"
			}
		}
	}
}

// readBatch reads some tables of one catalogue. If that fails it reads them one by one, so that only those at fault
// get an error.
func readBatch(ctx context.Context, batch []*table, full bool) {
	err := work.Recover(func() error {
		return work.RetryCall(ctx, func() error { return readTogether(ctx, batch, full) })
	})
	for _, t := range batch {
		if err != nil && len(batch) > 1 && ctx.Err() == nil && !errors.Is(err, dataset.ErrTransient) {
			readBatch(ctx, []*table{t}, full)
		} else {
			t.err = err
		}
	}
}

func readTogether(ctx context.Context, batch []*table, full bool) error {
	datasets := make([]dataset.Dataset, len(batch))
	for i, t := range batch {
		datasets[i] = t.side.Dataset
	}
	sequences, err := batch[0].catalogue.Sequences(ctx, datasets, full)
	if err != nil {
		return err
	}
	structures := make([]dataset.Structure, len(batch))
	if full {
		structures, err = batch[0].catalogue.Structures(ctx, datasets)
	}
	for i := range structures {
		batch[i].sequences, batch[i].Structure = sequences[i], structures[i]
	}
	return err
}

// loadCapacities gives each table the limits of its columns' types. It asks no server.
func (p *Pair) loadCapacities(ctx context.Context) error {
	for _, t := range p.tables {
		t.capacities = make([]dataset.Capacity, len(t.side.Schema.Columns))
		for at, c := range t.side.Schema.Columns {
			t.capacities[at].Declared = c.Type
			if t.catalogue == nil {
				continue
			}
			var err error
			if t.capacities[at], err = t.catalogue.Capacity(ctx, t.side.Dataset, c.Name); err != nil {
				return err
			}
		}
	}
	return nil
}
