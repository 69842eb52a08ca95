package drift

// Kind is a set of kinds of finding.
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
	// SchemaDrift is a column or table on one side only.
	SchemaDrift
)

// String names a single kind.
func (d Kind) String() string {
	switch d {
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
	}
	return "drift"
}
