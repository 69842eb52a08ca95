package hashmatch

import (
	"encoding/binary"

	"github.com/reconcile/reconcile/reconcile/internal/extsort"
)

// spoolKeyBytes is the size of a spilled record's key: eight bytes of hash, a slot's state and a side. With the
// state slotFree, the record is one that has yet to be matched. With any other it has no cells, and only preserves
// the state of a key whose records have been passed on.
const spoolKeyBytes = 10

// spill moves the hash table and the waiting records to a temporary file, and leaves their memory to the other
// partitions.
func (p *Partition) spill() (err error) {
	p.spool, err = p.waiting.memory.NewSpool()
	if err != nil {
		return err
	}
	for i := 0; i < len(p.slots) && err == nil; i++ {
		at := &p.slots[i]
		switch {
		case at.waits():
			side, record := p.waiting.take(at.state)
			err = p.write(at.hash(), slotFree, byte(side), record)
		case at.state != slotFree:
			err = p.write(at.hash(), byte(at.state), 0, nil)
		}
	}
	p.slots, p.taken = nil, 0
	p.waiting.release()
	return err
}

func (p *Partition) spillBatch(batch *Batch) (err error) {
	for i := 0; i < batch.count && err == nil; i++ {
		err = p.write(batch.entries[i].hash, slotFree, byte(batch.entries[i].side), batch.record(i))
	}
	return err
}

func (p *Partition) write(hash uint64, state, side byte, record []byte) error {
	key := [spoolKeyBytes]byte{8: state, 9: side}
	binary.LittleEndian.PutUint64(key[:], hash)
	return p.spool.Add(key[:], record)
}

// replay reads the temporary file back, if there is one, and matches its records.
func (p *Partition) replay(out Output) error {
	if p.spool == nil {
		return nil
	}
	var batch Batch
	matchBatch := func() error {
		matched, err := p.match(&batch, out)
		batch.flush(matched, out)
		return err
	}
	err := p.spool.Each(func(r extsort.Record) error {
		hash, state, side := binary.LittleEndian.Uint64(r.Key()), r.Key()[8], r.Key()[9]
		switch {
		case state == slotFree && batch.Add(int(side), hash, r.Cells()):
			return matchBatch()
		case state == slotFree:
		case !p.grow(1):
			return ErrGiveUp
		default:
			p.claim(p.slotOf(hash), hash, uint32(state))
		}
		return nil
	})
	if err != nil {
		return err
	}
	return matchBatch()
}
