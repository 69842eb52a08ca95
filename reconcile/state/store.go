package state

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// format is the version of the document. A store of another version counts as empty.
	format = 1
	// saveInterval is the most progress that a killed process loses, beside its statements under way.
	saveInterval = 2 * time.Second
	// All pairs together may keep totalRoom bytes of keys, and each between minRoom and maxRoom.
	totalRoom, minRoom, maxRoom = 4 << 20, 16 << 10, 1 << 20
)

// ErrForeign is the error for a document that no [Store] has written, or that is damaged.
var ErrForeign = errors.New("it is not a checkpoint of reconcile's")

type document struct {
	Format int             `json:"reconcile_state"`
	Pairs  map[string]Pair `json:"pairs"`
}

// Store is the state of one job's pairs. It is safe for concurrent use.
type Store struct {
	// Save replaces the document, or removes it if that is nil. Where Save is nil, nothing is kept.
	Save func(document []byte) error
	// NoCheckpoints is set for a run that must make a whole pass by itself.
	NoCheckpoints bool
	// CheckpointsFirst is set where the user has asked for checkpoints, so that they are worth a slower reading.
	CheckpointsFirst bool

	mu    sync.Mutex
	pairs map[string]Pair
	// changed is set while there is something to save.
	changed bool
}

// Parse returns the store that a document holds. An empty document is an empty store. So is the result beside an error.
func Parse(text []byte) (*Store, error) {
	s, parsed := &Store{pairs: map[string]Pair{}}, document{}
	if len(bytes.TrimSpace(text)) == 0 {
		return s, nil
	}
	if json.Unmarshal(text, &parsed) != nil || parsed.Format == 0 {
		return s, ErrForeign
	}
	if parsed.Format == format && parsed.Pairs != nil {
		s.pairs = parsed.Pairs
	}
	return s, nil
}

// Slots returns a slot for each of the named pairs, and forgets all others whose names start with prefix. The pairs
// are one of so many groups of about the same size, which share the room for keys.
func (s *Store) Slots(prefix string, names []string, groups int) []*Slot {
	// A file of the user's that has none of the pairs may hold the work of another command.
	if !s.CheckpointsFirst || s.hasAny(names) {
		s.Forget(func(name string) bool { return strings.HasPrefix(name, prefix) && !slices.Contains(names, name) })
	}
	room := min(max(totalRoom/max(len(names)*groups, 1), minRoom), maxRoom)
	slots := make([]*Slot, len(names))
	for i, name := range names {
		slots[i] = &Slot{store: s, name: name, room: room}
	}
	return slots
}

func (s *Store) hasAny(names []string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(names, func(name string) bool { return s.pairs[name].Fingerprint != "" })
}

// Forget drops the state of the pairs that are gone.
func (s *Store) Forget(gone func(name string) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.pairs, func(name string, _ Pair) bool { return gone(name) })
}

// DropCheckpoints has every pair begin a new pass.
func (s *Store) DropCheckpoints() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, pair := range s.pairs {
		pair.Checkpoint = nil
		s.pairs[name] = pair
	}
	s.changed = true
}

// Flush saves what has changed. Call it when the run has ended.
func (s *Store) Flush() (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.changed || s.Save == nil {
		return nil
	}
	var text []byte
	if len(s.pairs) > 0 {
		text, err = json.Marshal(document{Format: format, Pairs: s.pairs})
	}
	if err == nil {
		err = s.Save(text)
	}
	s.changed = err != nil
	return err
}

// FlushRegularly saves the changes as they come, until stop is called. A failure is left for [Store.Flush] to report.
func (s *Store) FlushRegularly() (stop func()) {
	ticker, stopped := time.NewTicker(saveInterval), make(chan struct{})
	go func() {
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				_ = s.Flush()
			case <-stopped:
				return
			}
		}
	}()
	return func() { close(stopped) }
}

// Slot is one pair's place in a [Store].
type Slot struct {
	store *Store
	name  string
	room  int
}

// Load returns the pair's state, which the caller must not modify.
func (s *Slot) Load() Pair {
	s.store.mu.Lock()
	defer s.store.mu.Unlock()
	return s.store.pairs[s.name]
}

// Put replaces the pair's state.
func (s *Slot) Put(pair Pair) {
	s.store.mu.Lock()
	defer s.store.mu.Unlock()
	s.store.changed = true
	if pair.Baseline == nil && pair.Checkpoint == nil && !pair.Failed {
		delete(s.store.pairs, s.name)
	} else {
		s.store.pairs[s.name] = pair
	}
}

// Resumes reports whether checkpoints are taken and used.
func (s *Slot) Resumes() bool { return !s.store.NoCheckpoints }

// CheckpointsFirst returns [Store.CheckpointsFirst].
func (s *Slot) CheckpointsFirst() bool { return s.store.CheckpointsFirst }

// Room is the number of bytes of keys that the pair may keep.
func (s *Slot) Room() int { return s.room }

// ReadOnly returns a slot that starts with the same baseline, and keeps nothing.
func (s *Slot) ReadOnly() *Slot {
	pairs := map[string]Pair{s.name: s.Load()}
	return &Slot{name: s.name, room: maxRoom, store: &Store{NoCheckpoints: true, pairs: pairs}}
}
