package pattern

import "iter"

const frequentSlots = 8

// frequent counts the commonest keys of a stream in fixed memory, by the Space-Saving algorithm, and keeps a note of
// type T beside each. A key's count covers only the time since it took its slot, so it is never too high.
type frequent[T any] struct {
	used  int
	keys  [frequentSlots]uint64
	slots [frequentSlots]slot[T]
	// recent holds keys that found every slot taken. Only one that comes again evicts another, which keeps a stream
	// of distinct keys cheap.
	recent [64]uint64
}

type slot[T any] struct {
	rows int64
	// weight is rows plus the weight of the key that this one evicted. The lightest slot is evicted next.
	weight int64
	note   T
}

// add counts a key. It returns the key's note, or nil if the key got no slot. isNew is set if the note is blank.
func (f *frequent[T]) add(key uint64) (note *T, isNew bool) {
	for i, held := range f.keys[:f.used] {
		if held == key {
			f.slots[i].rows++
			f.slots[i].weight++
			return &f.slots[i].note, false
		}
	}
	if f.used < frequentSlots {
		return f.take(key, 1), true
	}
	const goldenRatio = 0x9E3779B97F4A7C15
	seen := &f.recent[key*goldenRatio>>58]
	if *seen != key || key == 0 {
		*seen = key
		return nil, false
	}
	*seen = 0
	return f.take(key, 2), true
}

// take gives a key a free slot, or else the lightest.
func (f *frequent[T]) take(key uint64, rows int64) *T {
	at := f.used
	if at == frequentSlots {
		at = 0
		for i := range f.slots {
			if f.slots[i].weight < f.slots[at].weight {
				at = i
			}
		}
	} else {
		f.used++
	}
	f.keys[at], f.slots[at] = key, slot[T]{rows: rows, weight: f.slots[at].weight + rows}
	return &f.slots[at].note
}

// counted is a key's rows and note.
type counted[T any] struct {
	rows int64
	note T
}

// all yields the keys that hold a slot.
func (f *frequent[T]) all() iter.Seq2[uint64, counted[T]] {
	return func(yield func(uint64, counted[T]) bool) {
		for i, key := range f.keys[:f.used] {
			if !yield(key, counted[T]{f.slots[i].rows, f.slots[i].note}) {
				return
			}
		}
	}
}

// totals is the sum of several goroutines' [frequent] keys.
type totals[T any] map[uint64]counted[T]

// add takes in one goroutine's keys. join combines two notes of one key.
func (t totals[T]) add(f *frequent[T], join func(a, b T) T) {
	for key, c := range f.all() {
		if earlier, ok := t[key]; ok {
			c = counted[T]{earlier.rows + c.rows, join(earlier.note, c.note)}
		}
		t[key] = c
	}
}

func keepFirst[T any](first, _ T) T { return first }
