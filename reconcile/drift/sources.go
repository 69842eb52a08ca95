package drift

// SourceCounts is one source's share in the [Counts] of a pair that has several.
type SourceCounts struct {
	Name string `json:"name"`
	// Source is its address.
	Source string `json:"source"`
	// Rows is the number of its rows that were compared. It is nil where the run read only some of those.
	Rows    *int64 `json:"rows,omitempty"`
	Changed int64  `json:"changed"`
	Missing int64  `json:"missing"`
	// Extra counts the target's rows that have its constants, if no other source has the same.
	Extra int64 `json:"extra"`
	// DuplicateKeys counts its keys that differ and that repeat, as when another source has them too.
	DuplicateKeys int64 `json:"duplicate_keys"`
}
