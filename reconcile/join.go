package reconcile

import (
	"context"
	"iter"

	"github.com/reconcile/reconcile/reconcile/value"
)

// join is the merge-join. It calls visit once for each key in any of the
// streams, in key order, with each stream's rows of that key. Rows that visit
// leaves unread are skipped. A stream that fails ends the join at once, so that
// its unread rows never pass for absent.
func join(ctx context.Context, streams []stream, visit func(key []byte, groups []group) error) error {
	groups := make([]group, len(streams))
	for i, source := range streams {
		groups[i].source = source
		groups[i].ahead.take(source)
		groups[i].advance()
	}
	var key []byte
	for n := 0; ; n++ {
		least := -1
		for i := range groups {
			g := &groups[i]
			switch {
			case g.err != nil:
				return g.err
			case g.head.record == nil:
			case least < 0:
				least, g.present = i, true
			default:
				order := g.head.compare(&groups[least].head)
				if order < 0 {
					for j := least; j < i; j++ {
						groups[j].present = false
					}
					least = i
				}
				g.present = order <= 0
			}
		}
		if least < 0 || n%4096 == 0 && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		key = append(key[:0], groups[least].head.key()...)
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

// group is one stream's rows of the key at hand.
type group struct {
	// present is set while the stream has an unread row of the key, and repeats
	// while it has another after that.
	present, repeats bool

	source      stream
	head, ahead head
	err         error
}

// first returns the first unread row, or nil if there is none. It is valid until it is passed over.
func (g *group) first() value.Cells {
	if !g.present {
		return nil
	}
	return g.head.cells()
}

// rows yields the unread rows. Each is valid until the next.
func (g *group) rows() iter.Seq[value.Cells] {
	return func(yield func(value.Cells) bool) {
		for g.present && yield(g.head.cells()) {
			g.advance()
		}
	}
}

// skip passes over the first unread row, if there is one.
func (g *group) skip() {
	if g.present {
		g.advance()
	}
}

// several reports whether the stream has more than one unread row of the key.
func (g *group) several() bool { return g.present && g.repeats }

func (g *group) advance() {
	g.present = g.several()
	g.head.record, g.head.prefix = g.ahead.record, g.ahead.prefix
	if g.head.record != nil && g.ahead.take(g.source) {
		g.repeats = g.head.prefix == g.ahead.prefix && g.head.compareTie(&g.ahead) == 0
	} else {
		g.repeats, g.err = false, g.source.failure()
	}
}
