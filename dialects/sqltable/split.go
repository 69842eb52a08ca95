package sqltable

import (
	"context"
	"fmt"
	"slices"

	"github.com/reconcile/reconcile/reconcile/dataset"
)

// Chunk implements [dataset.Chunker].
func (t *Table) Chunk(
	ctx context.Context,
	sel dataset.Selection,
	peer dataset.Dataset,
	peerSel dataset.Selection,
) (dataset.Chunking, error) {
	other, ok := peer.(*Table)
	if !ok {
		return dataset.Chunking{Why: "the target cannot be read by key ranges"}, nil
	}
	source, err := t.View(ctx, sel)
	if err != nil {
		return dataset.Chunking{}, err
	}
	target, err := other.View(ctx, peerSel)
	if err != nil {
		return dataset.Chunking{}, err
	}
	if chunking, ok := clusterChunking(source, target); ok {
		return chunking, nil
	}
	a, b, why := pairReaders(source, target)
	if why != "" {
		return dataset.Chunking{Why: why}, nil
	}
	why = setDigestSpecs(a, b)
	return dataset.Chunking{
		Readers: [2]dataset.RangeReader{a, b}, Digests: why == "", Why: why, InValueOrder: a.inValueOrder(),
		KeyOrder: a.positions,
	}, nil
}

// clusterChunking reports false unless a side is in a cluster. Such a table has no index and is never read by ranges,
// so the result only says why the cluster does not compare the pair itself.
func clusterChunking(source, target *View) (dataset.Chunking, bool) {
	cluster, sourceInCluster := source.Dialect().(ClusterJoiner)
	_, targetInCluster := target.Dialect().(ClusterJoiner)
	switch {
	case !sourceInCluster && !targetInCluster:
		return dataset.Chunking{}, false
	case !targetInCluster:
		return dataset.Chunking{Why: "only the source is in a cluster, whose tables have no index"}, true
	case !sourceInCluster:
		return dataset.Chunking{Why: "only the target is in a cluster, whose tables have no index"}, true
	case len(source.table.expressions)+len(target.table.expressions) > 0:
		return dataset.Chunking{Why: "a cluster's join takes no computed column"}, true
	}
	_, runsOn, whyNot := cluster.Join(source, target)
	if runsOn == nil {
		return dataset.Chunking{Why: whyNot}, true
	}
	return dataset.Chunking{Why: "a cluster's tables have no index", Joinable: true}, true
}

// pairReaders finds indexes on which the two sides order the key alike, or says why there are none.
func pairReaders(source, target *View) (a, b *rangeReader, why string) {
	sources, targets := source.rangeReaders(), target.rangeReaders()
	switch {
	case len(sources) == 0:
		return nil, nil, fmt.Sprintf("the source has no index that starts with the key (%s)", Names(source.Key))
	case len(targets) == 0:
		return nil, nil, fmt.Sprintf("the target has no index that starts with the key (%s)", Names(target.Key))
	case !source.uniqueKey() && !target.uniqueKey():
		return nil, nil, "the key is unique on neither side; a unique index on one would allow ranges"
	}
	for i, c := range source.Key {
		peer := target.Key[i]
		if !slices.ContainsFunc(c.Orders, func(order string) bool { return slices.Contains(peer.Orders, order) }) {
			return nil, nil, fmt.Sprintf("the two sides are not known to order %s alike (%s and %s); "+
				"ranges need numbers, dates, UUIDs, binary, or text under one collation",
				c.Name, c.orderedAs(), peer.orderedAs())
		}
	}
	for _, a := range sources {
		for _, b := range targets {
			if slices.Equal(a.positions, b.positions) {
				return a, b, ""
			}
		}
	}
	return nil, nil, "the indexes of the two sides have the key's columns in different orders"
}

// orderedAs describes, for a message, what decides the column's sort order.
func (c *Column) orderedAs() string {
	switch {
	case c.Collation != "":
		return c.Type.String() + " " + c.Collation
	case c.zone != nil:
		return c.Type.String() + " in " + c.zone.String()
	}
	return c.Type.String()
}

// rangeReaders returns a reader for each index that starts with the key.
func (v *View) rangeReaders() (readers []*rangeReader) {
	for _, index := range v.Relation.Indexes {
		key := v.keyInIndexOrder(index)
		if key == nil || !index.Ordered {
			continue
		}
		r := &rangeReader{Path: Path{View: v, From: v.From, Order: key}}
		for _, c := range key {
			r.positions = append(r.positions, slices.Index(v.Key, c))
		}
		if v.table.db.syntax.IndexHint != nil {
			r.From += " " + v.table.db.syntax.IndexHint(index)
		}
		readers = append(readers, r)
	}
	return readers
}

func (v *View) uniqueKey() bool {
	return slices.ContainsFunc(v.Relation.Indexes, func(index Index) bool {
		return index.Unique && v.keyHas(index.Columns)
	})
}
