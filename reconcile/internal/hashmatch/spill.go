package hashmatch

import (
	"encoding/binary"

	"github.com/reconcile/reconcile/reconcile/internal/extsort"
)

// A spooled record's key is a hash, a slot's state and a side. It is a record that
// arrived if the state is slotFree, and else stands for a key that is settled.
const spoolKey = 10

// spill moves all that the sieve knows to a spool, and leaves its memory to the others.
func (s *Partition) spill() (err error) {
	s.spool, err = s.waiting.memory.NewSpool()
	if err != nil {
		return err
	}
	for i := 0; i < len(s.slots) && err == nil; i++ {
		switch at := &s.slots[i]; {
		case at.waits():
			side, packed := s.waiting.take(at.state)
			err = s.write(at.hash(), slotFree, byte(side), packed)
		case at.state != slotFree:
			err = s.write(at.hash(), byte(at.state), 0, nil)
		}
	}
	s.slots, s.taken = nil, 0
	s.waiting.release()
	return err
}

func (s *Partition) spillBatch(batch *Batch) (err error) {
	for i := 0; i < batch.count && err == nil; i++ {
		err = s.write(batch.entries[i].hash, slotFree, byte(batch.entries[i].side), batch.record(i))
	}
	return err
}

func (s *Partition) write(hash uint64, state, side byte, packed []byte) error {
	key := [spoolKey]byte{8: state, 9: side}
	binary.LittleEndian.PutUint64(key[:], hash)
	return s.spool.Add(key[:], packed)
}

// replay sifts what is in the spool, if there is one.
func (s *Partition) replay(out Output) error {
	if s.spool == nil {
		return nil
	}
	var batch Batch
	sift := func() error {
		paired, err := s.match(&batch, out)
		batch.flush(paired, out)
		return err
	}
	err := s.spool.Each(func(r extsort.Record) error {
		hash, state, side := binary.LittleEndian.Uint64(r.Key()), r.Key()[8], r.Key()[9]
		switch {
		case state == slotFree && batch.Add(int(side), hash, r.Cells()):
			return sift()
		case state == slotFree:
		case !s.grow(1):
			return ErrGiveUp
		default:
			s.claim(s.slotOf(hash), hash, uint32(state))
		}
		return nil
	})
	if err != nil {
		return err
	}
	return sift()
}
