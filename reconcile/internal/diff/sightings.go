package diff

import "github.com/reconcile/reconcile/reconcile/drift"

// Sightings returns what [Comparison.SetAcceptedApart] has found of the accepted keys.
func (c *Comparison) Sightings() map[drift.Hash]drift.Sighting { return c.sightings }

// watchAccepted returns a function for one differ, which notes the accepted keys that agree. It is nil where the run
// is sure to cover every key, since it costs a hash for each.
func (c *Comparison) watchAccepted() func(key []byte) {
	mayBePartial := c.window != nil || c.options.Incremental != nil || !c.env.Deadline.IsZero()
	if !mayBePartial || !c.reviewsRows() || len(c.options.Review.Accepted) == 0 {
		return nil
	}
	h := c.newHasher()
	return func(key []byte) {
		hash := h.sum(key)
		if _, listed := c.options.Review.Accepted[hash]; listed {
			c.agreed.Store(hash, true)
		}
	}
}

// sight sets the sightings, given the statuses with which accepted keys are among the differences.
func (c *Comparison) sight(kinds map[drift.Hash]drift.Kind) error {
	coverage := c.Coverage()
	everyKey := (coverage.Scope == drift.ScopeFull || coverage.Scope == drift.ScopeKeys) && c.window == nil &&
		!coverage.Unfinished && coverage.PassBegan.IsZero() && len(c.options.Review.Keys) == 0
	c.sightings = map[drift.Hash]drift.Sighting{}
	for key := range c.options.Review.Accepted {
		if _, agreed := c.agreed.Load(key); agreed || everyKey || kinds[key] != 0 {
			c.sightings[key] = drift.Sighting{Kinds: kinds[key], AsAccepted: c.accepted[key]}
		}
	}
	if c.Counts().InFlight == 0 {
		return nil
	}
	h := c.newHasher()
	return EachRow(c.findings.inFlight, func(f *Row) error {
		delete(c.sightings, h.sum(f.Key)) // A row in flight is neither equal nor drift.
		return nil
	})
}
