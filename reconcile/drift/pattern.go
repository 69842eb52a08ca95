package drift

// PatternKind is what the rows of a [Pattern] have in common.
type PatternKind string

// The kinds of pattern in the changed values of one column.
const (
	// TimeShift is a constant offset between two times, with or without daylight saving.
	TimeShift PatternKind = "time_shift"
	// Rounded is a number or a time that one side holds to fewer digits.
	Rounded PatternKind = "rounded"
	// Truncated is a text, a number or a time that one side has cut short.
	Truncated PatternKind = "truncated"
	// Scaled is a constant factor between two numbers.
	Scaled PatternKind = "scaled"
	// Whitespace is text that differs only in white space.
	Whitespace PatternKind = "whitespace"
	// Case is text that differs only in letter case.
	Case PatternKind = "case"
	// NullEmpty is NULL on one side and empty text on the other.
	NullEmpty PatternKind = "null_empty"
	// Encoding is UTF-8 that was read as Latin-1, or characters that became question marks.
	Encoding PatternKind = "encoding"
	// Constant is one value on one side, whatever the other has.
	Constant PatternKind = "constant"
	// EveryRow is a column that differs in every row that both sides have.
	EveryRow PatternKind = "every_row"
)

// The kinds of pattern in the keys of missing or extra rows.
const (
	// Tail is rows after the other side's last key.
	Tail PatternKind = "tail"
	// Head is rows before the other side's first key.
	Head PatternKind = "head"
	// Gap is rows that follow each other in key order, between two other keys.
	Gap PatternKind = "gap"
)

// Pattern is something that some differing rows have in common.
type Pattern struct {
	Kind PatternKind `json:"kind"`
	// Column is the column that differs, or for missing and extra rows the key's columns, joined by commas.
	Column string `json:"column"`
	// Rows is the number of rows for which the pattern was seen to hold.
	Rows int64 `json:"rows"`
	// Detail says what the rows share, the likely cause, and the option that would allow it.
	Detail string `json:"detail"`
}
