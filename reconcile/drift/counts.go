package drift

// Amounts counts the differences of each kind.
type Amounts struct {
	Changed int64 `json:"changed"`
	Missing int64 `json:"missing"`
	Extra   int64 `json:"extra"`
	// Schema counts the columns and tables on one side only, and the differences in structure.
	Schema int64 `json:"schema"`
	// InFlight counts the rows that were proved neither equal nor different.
	InFlight int64 `json:"in_flight,omitzero"`
}

// Total is the sum of all kinds.
func (a Amounts) Total() int64 { return a.Changed + a.Missing + a.Extra + a.Schema + a.InFlight }

// Of returns the amount of one kind of drift, to be read or set.
func (a *Amounts) Of(kind Kind) *int64 {
	switch kind {
	case Changed:
		return &a.Changed
	case Missing:
		return &a.Missing
	case Extra:
		return &a.Extra
	case InFlight:
		return &a.InFlight
	default:
		return &a.Schema
	}
}

// Counts counts the rows of a comparison. Unless rows are in flight or accepted, Source = Equal + Changed + Missing,
// and Target = Equal + Changed + Extra.
type Counts struct {
	Source  int64 `json:"source"`
	Target  int64 `json:"target"`
	Equal   int64 `json:"equal"`
	Changed int64 `json:"changed"`
	Missing int64 `json:"missing"`
	Extra   int64 `json:"extra"`
	// InFlight counts the rows that differed only in what kept changing on both sides.
	InFlight int64 `json:"in_flight"`
	// DuplicateKeys counts the keys that repeat on either side.
	DuplicateKeys int64 `json:"duplicate_keys"`
	// Accepted counts the rows that differ just as someone has accepted. They are not drift.
	Accepted int64 `json:"accepted"`
}

// Differing returns the rows that are changed, missing and extra.
func (c Counts) Differing() Amounts {
	return Amounts{Changed: c.Changed, Missing: c.Missing, Extra: c.Extra}
}

// Add adds other to c.
func (c *Counts) Add(other Counts) {
	c.Source += other.Source
	c.Target += other.Target
	c.Equal += other.Equal
	c.Changed += other.Changed
	c.Missing += other.Missing
	c.Extra += other.Extra
	c.InFlight += other.InFlight
	c.Accepted += other.Accepted
	c.DuplicateKeys += other.DuplicateKeys
}

// Writes counts rows written to the target, and those that it would not take.
type Writes struct {
	Inserted int64 `json:"inserted"`
	Updated  int64 `json:"updated"`
	Deleted  int64 `json:"deleted"`
	Rejected int64 `json:"rejected"`
	// Gone counts the missing rows that the source no longer had when they were to be inserted.
	Gone int64 `json:"gone,omitzero"`
	// Skipped counts the rows that needed no write, since the two sides had come to agree on them.
	Skipped int64 `json:"skipped,omitzero"`
}

// Add adds other to w.
func (w *Writes) Add(other Writes) {
	w.Inserted += other.Inserted
	w.Updated += other.Updated
	w.Deleted += other.Deleted
	w.Rejected += other.Rejected
	w.Gone += other.Gone
	w.Skipped += other.Skipped
}

// Written is the number of rows that were inserted, updated or deleted.
func (w Writes) Written() int64 { return w.Inserted + w.Updated + w.Deleted }
