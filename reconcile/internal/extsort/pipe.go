package extsort

import (
	"context"
	"errors"

	"github.com/reconcile/reconcile/reconcile/value"
)

// Pipe is a stream that another goroutine fills, so that two steps run side by side.
type Pipe struct {
	blocks chan []byte
	// err is the filler's, and is read only once blocks is closed.
	err error
	// held is the block being read, after the one before it, whose last record is still valid.
	held   [2][]byte
	unread []byte
}

const PipeBlock = 64 << 10

func NewPipe() *Pipe {
	return &Pipe{blocks: make(chan []byte, 4), err: errors.New("the records were cut short")}
}

// Fill relays copies of the records that produce passes to add. The reader must read them all, or ctx must end.
func (r *Pipe) Fill(ctx context.Context, produce func(add func(key []byte, cells value.Cells) error) error) error {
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
	r.err = produce(func(key []byte, cells value.Cells) error {
		if size := RecordHeader + len(key) + len(cells); cap(block)-len(block) < size {
			if err := send(); err != nil {
				return err
			}
			block = NewBlock(max(PipeBlock, size))
		}
		block = AppendRecord(block, key, cells)
		return nil
	})
	if r.err == nil {
		r.err = send()
	}
	return r.err
}

func (r *Pipe) next() Record {
	if len(r.unread) == 0 {
		block, more := <-r.blocks
		if !more {
			return nil
		}
		if r.held[0] != nil {
			FreeBlock(r.held[0])
		}
		r.held, r.unread = [2][]byte{r.held[1], block}, block
	}
	next := FirstRecord(r.unread)
	r.unread = r.unread[len(next):]
	return next
}

func (r *Pipe) failure() error { return r.err }
