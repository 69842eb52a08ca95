package reconcile

import "encoding/binary"

// A spooled record's key is a hash, a slot's state and a side. It is a record that
// arrived if the state is slotFree, and else stands for a key that is settled.
const spoolKey = 10

// evict moves all that the sieve knows to a spool, and leaves its memory to the others.
func (s *sieve) evict() (err error) {
	if s.spool, err = newSpillFile(s.waiting.memory.tempDir); err != nil {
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

func (s *sieve) postpone(batch *arrivals) (err error) {
	for i := 0; i < batch.count && err == nil; i++ {
		err = s.write(batch.each[i].hash, slotFree, byte(batch.each[i].side), batch.record(i))
	}
	return err
}

func (s *sieve) write(hash uint64, state, side byte, packed []byte) error {
	key := [spoolKey]byte{8: state, 9: side}
	binary.LittleEndian.PutUint64(key[:], hash)
	if s.encoded = appendRecord(s.encoded, key[:], packed); len(s.encoded) < runBuffer {
		return nil
	}
	return s.flush()
}

func (s *sieve) flush() error {
	err := s.spool.append(s.encoded)
	if s.encoded = s.encoded[:0]; cap(s.encoded) > 2*runBuffer {
		s.encoded = nil
	}
	return err
}

// replay sifts what is in the spool, if there is one.
func (s *sieve) replay(out outlet) error {
	if s.spool == nil {
		return nil
	}
	if err := s.flush(); err != nil {
		return err
	}
	var batch arrivals
	sift := func() error {
		paired, err := s.match(&batch, out)
		batch.conclude(paired, out)
		return err
	}
	err := drain(&runStream{file: s.spool.file, left: run{size: s.spool.size}}, func(r record) error {
		hash, state, side := binary.LittleEndian.Uint64(r.key()), r.key()[8], r.key()[9]
		switch {
		case state == slotFree && batch.add(int(side), hash, r.cells()):
			return sift()
		case state == slotFree:
		case !s.makeRoom(1):
			return errUnsifted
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
