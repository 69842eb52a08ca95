package value

import (
	"strconv"

	"github.com/reconcile/reconcile/reconcile/internal/ascii"
)

// Value is one cell. The zero Value is NULL. Bytes usually points into a row
// and lives only as long as that row does.
type Value struct {
	Kind  Kind
	Bytes []byte
}

// Float returns the float that a numeric value stands for. A Float32 is parsed in 32 bits, then widened.
func (v Value) Float() float64 {
	f, _ := strconv.ParseFloat(string(v.Bytes), v.Kind.FloatBits()) // The kind promises a number.
	return f
}

// Of returns a value of the given kind and text.
func Of(kind Kind, text string) Value { return Value{kind, []byte(text)} }

// The two texts of a Bool.
const (
	True  = "true"
	False = "false"
)

// IsBlank reports whether text is nothing but white space.
func IsBlank(text []byte) bool { return len(ascii.TrimSpace(text)) == 0 }
