package reconcile

import (
	"context"
	"errors"
)

// relay is a stream that another goroutine fills, so that two steps run side by side.
type relay struct {
	blocks chan []byte
	// err is the filler's, and is read only once blocks is closed.
	err error
	// held is the block being read, after the one before it, whose last record is still valid.
	held   [2][]byte
	unread []byte
}

const relayBlock = 64 << 10

func newRelay() *relay {
	return &relay{blocks: make(chan []byte, 4), err: errors.New("the records were cut short")}
}

// fill relays copies of the records that produce passes to add. The reader must read them all, or ctx must end.
func (r *relay) fill(ctx context.Context, produce func(add func(record) error) error) error {
	defer close(r.blocks)
	var block []byte
	send := func() error {
		if len(block) == 0 {
			return nil
		}
		select {
		case r.blocks <- block:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	r.err = produce(func(next record) error {
		if cap(block)-len(block) < next.size() {
			if err := send(); err != nil {
				return err
			}
			block = newBlock(max(relayBlock, next.size()))
		}
		block = next.appendTo(block)
		return nil
	})
	if r.err == nil {
		r.err = send()
	}
	return r.err
}

func (r *relay) next() (record, bool) {
	if len(r.unread) == 0 {
		block, more := <-r.blocks
		if !more {
			return record{}, false
		}
		if r.held[0] != nil {
			freeBlock(r.held[0])
		}
		r.held, r.unread = [2][]byte{r.held[1], block}, block
	}
	next := decodeRecord(r.unread)
	r.unread = r.unread[next.size():]
	return next, true
}

func (r *relay) failure() error { return r.err }
