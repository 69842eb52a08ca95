package option

// NameMatch says what may be done with a loose pair: two tables or columns whose names differ in underscores or spaces.
type NameMatch string

// The ways to match names.
const (
	// MatchAuto compares loose pairs and appends through them, but refuses to update or delete.
	MatchAuto NameMatch = ""
	// MatchLoose allows updates and deletes too.
	MatchLoose NameMatch = "loose"
	// MatchStrict makes no loose pairs. Names may still differ in letter case.
	MatchStrict NameMatch = "strict"
)
