package extsort

import (
	"context"
	"errors"

	"github.com/reconcile/reconcile/reconcile/value"
)

// Pipe is a [Stream] that another goroutine fills, so that the producer and the consumer run in parallel. It keeps
// the records in the order in which they are added.
type Pipe struct {
	blocks chan []byte
	// err is the producer's error. It is read only once blocks is closed.
	err error
	// held has the previous block, whose last record must stay valid, and then the block being read.
	held   [2][]byte
	unread []byte
}

// PipeBlock is the size in bytes of the blocks in which records pass from one goroutine to another.
const PipeBlock = 64 << 10

// NewPipe returns an empty pipe. Its reader waits until [Pipe.Fill] is called.
func NewPipe() *Pipe {
	return &Pipe{blocks: make(chan []byte, 4), err: errors.New("the records were cut short")}
}

// Fill sends the reader a copy of each record that produce passes to add, and then ends the stream with produce's
// error. Call it once. It blocks while the pipe is full, so the reader must read to the end, or ctx must end.
func (p *Pipe) Fill(ctx context.Context, produce func(add func(key []byte, cells value.Cells) error) error) error {
	defer close(p.blocks)
	var block []byte
	send := func() error {
		if len(block) == 0 {
			return nil
		}
		select {
		case p.blocks <- block:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	p.err = produce(func(key []byte, cells value.Cells) error {
		size := RecordHeader + len(key) + len(cells)
		if cap(block)-len(block) < size {
			if err := send(); err != nil {
				return err
			}
			block = NewBlock(max(PipeBlock, size))
		}
		block = AppendRecord(block, key, cells)
		return nil
	})
	if p.err == nil {
		p.err = send()
	}
	return p.err
}

func (p *Pipe) next() Record {
	if len(p.unread) == 0 {
		block, more := <-p.blocks
		if !more {
			return nil
		}
		if p.held[0] != nil {
			FreeBlock(p.held[0])
		}
		p.held, p.unread = [2][]byte{p.held[1], block}, block
	}
	next := FirstRecord(p.unread)
	p.unread = p.unread[len(next):]
	return next
}

func (p *Pipe) failure() error { return p.err }
