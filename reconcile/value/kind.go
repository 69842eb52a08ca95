package value

// Kind says how a value's bytes are to be read.
type Kind uint8

// The kinds, each with the canonical text that readers must give it.
const (
	// Null has no bytes.
	Null Kind = iota
	// Text is UTF-8 text. Fixed-width padding is not part of it.
	Text
	// Binary is the raw bytes.
	Binary
	// Bool is "true" or "false".
	Bool
	// Number is an exact decimal such as "-12.50" or "1e40", or "NaN",
	// "Infinity" or "-Infinity".
	Number
	// Float is a Number's text that parses to the stored 64-bit float.
	Float
	// Float32 is a Number's text that parses to the stored 32-bit float.
	Float32
	// Date is "2024-01-15". Dates outside the calendar keep the engine's
	// text: "0044-03-15 BC", "infinity", "0000-00-00".
	Date
	// Timestamp is "2024-01-15 10:00:00" with up to nine decimals and no zone.
	// When compared with an Instant it is taken to be in UTC.
	Timestamp
	// Instant is a point in time, written as a Timestamp in UTC.
	Instant
	// Time is "10:00:00" with up to nine decimals. It may be negative or pass 24 hours.
	Time
	// UUID is the hyphenated form in lower case.
	UUID
	// JSON is a JSON text.
	JSON
	// Array is a PostgreSQL array literal, such as {1,NULL,"a b"}.
	Array
	// Set is the members of a MySQL set, joined by commas.
	Set
	// Bits is a string of the digits 0 and 1.
	Bits
	// Other is the engine's own text for any other type, compared exactly.
	Other
	// Untyped is text from a file that has not been given a type. As the kind of
	// a column, it says that the type is to be taken from the other datasets or
	// from the values.
	Untyped
	// Masked stands in a result for a value that must not be shown. It has no bytes.
	Masked
	// Mixed is a kind of columns only: each value has a kind of its own, and
	// text never equals a number.
	Mixed
)

var kindNames = [...]string{
	"null", "text", "binary", "boolean", "number", "float", "float32", "date", "timestamp",
	"instant", "time", "uuid", "json", "array", "set", "bits", "other", "untyped", "masked", "mixed",
}

func (k Kind) String() string { return kindNames[k] }

// Numeric reports whether values of the kind are numbers.
func (k Kind) Numeric() bool { return k == Number || k == Float || k == Float32 }

// Textual reports whether values of the kind are text, whether or not it is yet to be given a type.
func (k Kind) Textual() bool { return k == Text || k == Untyped }

// FloatBits is the size of the float in which a number of the kind is parsed and printed.
func (k Kind) FloatBits() int {
	if k == Float32 {
		return 32
	}
	return 64
}

// Dated reports whether values of the kind hold a calendar day.
func (k Kind) Dated() bool { return k == Date || k == Timestamp || k == Instant }

// KindSet is a set of kinds. The zero value is empty.
type KindSet uint32

// Add puts a kind into the set.
func (s *KindSet) Add(kind Kind) { *s |= 1 << kind }

// Has reports whether a kind is in the set.
func (s KindSet) Has(kind Kind) bool { return s&(1<<kind) != 0 }

// Only reports whether the set is not empty, and holds no kinds other than the given ones.
func (s KindSet) Only(kinds ...Kind) bool {
	var allowed KindSet
	for _, kind := range kinds {
		allowed.Add(kind)
	}
	return s != 0 && s&^allowed == 0
}
