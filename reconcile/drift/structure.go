package drift

// StructureKind is a part of a table's definition.
type StructureKind string

// The parts that are compared, in the order in which they are listed.
const (
	PrimaryKey StructureKind = "primary_key"
	Unique     StructureKind = "unique"
	Index      StructureKind = "index"
	ForeignKey StructureKind = "foreign_key"
	NotNull    StructureKind = "not_null"
	Default    StructureKind = "default"
	Check      StructureKind = "check"
	// Type is a column of the target that holds less than the source's.
	Type StructureKind = "type"
	// Sequence is a sequence that is behind its column.
	Sequence StructureKind = "sequence"
)

// StructureDiff is a part of a table's definition, as each side declares it. It holds no value of any row, and no
// constant from a declaration on a masked column.
type StructureDiff struct {
	Kind StructureKind `json:"kind"`
	// Source and Target are in the manner of SQL, as in UNIQUE (email). One is empty if that side has no such part.
	Source string `json:"source"`
	Target string `json:"target"`
	// Columns names the columns concerned, as they are paired.
	Columns []string `json:"columns,omitempty"`
	// Reason says what follows from the difference, or why the two could not be compared.
	Reason string `json:"reason,omitempty"`
}

// LoosePair is two tables or two columns that were paired although their names differ in underscores or spaces.
type LoosePair struct {
	// Kind is [LooseTable] or [LooseColumn].
	Kind   string `json:"kind"`
	Source string `json:"source"`
	Target string `json:"target"`
}

// The kinds of [LoosePair].
const (
	LooseTable  = "table"
	LooseColumn = "column"
)
