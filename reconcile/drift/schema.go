package drift

// LeftOut is what the options kept out of a comparison.
type LeftOut struct {
	// Columns names those that were ignored or not selected.
	Columns []string `json:"columns,omitempty"`
	// Filtered names the sides that had a filter: "source" and "target", or the datasets that were combined.
	// The filter's text is not kept, since it may hold a masked value.
	Filtered []string `json:"filtered,omitempty"`
	// Constants names the columns of the key that the source sets. The target's rows with other values were left out.
	Constants []string `json:"constants,omitempty"`
}

// SchemaDiff is how the two sides differ in shape. Ignored columns are left out.
type SchemaDiff struct {
	// SourceOnly and TargetOnly name columns, and are never nil.
	SourceOnly []string `json:"source_only"`
	TargetOnly []string `json:"target_only"`
	// Absent is "source" or "target" when that side has no such table.
	Absent string `json:"absent,omitempty"`
	// StructureCompared is set if the keys, indexes, constraints, defaults, types and sequences were compared.
	StructureCompared bool `json:"structure_compared,omitzero"`
	// Structure has those that differ.
	Structure []StructureDiff `json:"structure,omitempty"`

	// The remaining lists are not drift.

	// Notes has the differences in structure that are only pointed out, and NotCompared what may or may not be one.
	Notes       []StructureDiff `json:"notes,omitempty"`
	NotCompared []StructureDiff `json:"not_compared,omitempty"`
	// Types has the columns whose types differ by more than each engine's way to hold such values.
	Types []TypeDiff `json:"types,omitempty"`
	// LooseNames has the table and the columns that were paired although their names differ in underscores or spaces.
	LooseNames []LoosePair `json:"loose_names,omitempty"`
}

// NewSchemaDiff returns a SchemaDiff with no differences, whose lists encode as empty JSON arrays.
func NewSchemaDiff() SchemaDiff { return SchemaDiff{SourceOnly: []string{}, TargetOnly: []string{}} }

// TypeDiff is a column with a different type on each side.
type TypeDiff struct {
	Column string `json:"column"`
	Source string `json:"source"`
	Target string `json:"target"`
}

// ColumnCount is the number of changed rows in which a column differs.
type ColumnCount struct {
	Column string `json:"column"`
	Rows   int64  `json:"rows"`
}
