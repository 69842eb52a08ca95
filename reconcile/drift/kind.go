package drift

// Kind is a kind of finding. Each is one bit, so that a Kind can also be a set of them.
type Kind uint8

// The kinds of finding. A row is one of the first four.
const (
	// Missing rows are in the source only.
	Missing Kind = 1 << iota
	// Extra rows are in the target only.
	Extra
	// Changed rows have one key and different values.
	Changed
	// Equal rows agree.
	Equal
	// SchemaDrift is a column or table on one side only, or a difference in structure.
	SchemaDrift
	// InFlight rows differed only in what kept changing on both sides. They are neither equal nor drift.
	InFlight
)

// String names a single kind.
func (k Kind) String() string {
	switch k {
	case Missing:
		return "missing"
	case Extra:
		return "extra"
	case Changed:
		return "changed"
	case Equal:
		return "equal"
	case SchemaDrift:
		return "schema"
	case InFlight:
		return "in_flight"
	}
	return "drift"
}
