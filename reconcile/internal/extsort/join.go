package extsort

import (
	"context"
	"iter"

	"github.com/reconcile/reconcile/reconcile/value"
)

// Join is the merge-join. It calls visit once for each key in any of the
// streams, in key order, with each stream's rows of that key. Rows that visit
// leaves unread are skipped. A stream that fails ends the join at once, so that
// its unread rows never pass for absent.
func Join(ctx context.Context, streams []Stream, visit func(key []byte, groups []Group) error) error {
	groups := make([]Group, len(streams))
	for i, source := range streams {
		groups[i].source = source
		if large, ok := source.(*largeStream); ok {
			groups[i].source, groups[i].large = large.references, large
		}
		groups[i].ahead.take(groups[i].source)
		groups[i].advance()
	}
	var key []byte
	for n := 0; ; n++ {
		smallest := -1
		for i := range groups {
			g := &groups[i]
			switch {
			case g.err != nil:
				return g.err
			case g.head.Record == nil:
			case smallest < 0:
				smallest, g.present = i, true
			default:
				order := g.head.compare(&groups[smallest].head)
				if order < 0 {
					markAbsent(groups[smallest:i])
					smallest = i
				}
				g.present = order <= 0
			}
		}
		if smallest < 0 || n%4096 == 0 && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		key = append(key[:0], groups[smallest].head.Key()...)
		if err := visit(key, groups); err != nil {
			return err
		}
		for i := range groups {
			for groups[i].present {
				groups[i].advance()
			}
		}
	}
}

// markAbsent notes that some streams do not have the current key after all, since a smaller key has turned up.
func markAbsent(groups []Group) {
	for i := range groups {
		groups[i].present = false
	}
}

// Group is one stream's rows of the key that [Join] is visiting. It is valid only during the visit.
type Group struct {
	// present is set while the stream has an unread row of the key, and repeats
	// while it has another after that.
	present, repeats bool

	source Stream
	// large is set where source has references, which are resolved only once they are the head.
	large *largeStream
	// head is the first unread record, and ahead the one after it.
	head, ahead head
	err         error
}

// First returns the first unread row, or nil if there is none. It is valid until it is passed over.
func (g *Group) First() value.Cells {
	if !g.present {
		return nil
	}
	return g.head.Cells()
}

// Rows yields the unread rows. Each is valid until the next.
func (g *Group) Rows() iter.Seq[value.Cells] {
	return func(yield func(value.Cells) bool) {
		for g.present && yield(g.head.Cells()) {
			g.advance()
		}
	}
}

// Skip passes over the first unread row, if there is one.
func (g *Group) Skip() {
	if g.present {
		g.advance()
	}
}

// Repeats reports whether the stream has more than one unread row of the key.
func (g *Group) Repeats() bool { return g.present && g.repeats }

// advance moves to the stream's next record, and reads one more to learn whether its key repeats.
func (g *Group) advance() {
	g.present = g.Repeats()
	g.head.Record, g.head.prefix = g.ahead.Record, g.ahead.prefix
	if g.head.Record != nil && g.ahead.take(g.source) {
		g.repeats = g.head.prefix == g.ahead.prefix && g.head.compareTie(&g.ahead) == 0
	} else {
		g.repeats, g.err = false, g.source.failure()
	}
	if g.large != nil {
		g.resolveHead()
	}
}

// resolveHead ends the stream if the row cannot be read.
func (g *Group) resolveHead() {
	g.head.Record = g.large.resolve(g.head.Record)
	if g.large.err != nil {
		g.present, g.repeats, g.ahead.Record, g.err = false, false, nil, g.large.err
	}
}

// Count passes over the unread rows, and returns how many there were.
func (g *Group) Count() (rows int64) {
	for ; g.present; rows++ {
		g.advance()
	}
	return rows
}

// Present reports whether the stream has an unread row of the key.
func (g *Group) Present() bool { return g.present }
