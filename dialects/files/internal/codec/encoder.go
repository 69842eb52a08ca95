package codec

import (
	"unicode/utf8"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Encoder writes rows in one format. One that holds resources, such as a temporary file, is also an [io.Closer].
type Encoder interface {
	Write(value.Cells) error
	// Finish writes whatever follows the last row.
	Finish() error
}

// EncoderOptions has the fields of the type of that name in package files, which documents them.
type EncoderOptions struct {
	GuardFormulas bool
	TempDir       string
}

// NameCells returns the columns' names as a row.
func NameCells(columns []dataset.Column) value.Cells {
	var names value.Cells
	for _, column := range columns {
		names = names.AppendString(value.Text, column.Name)
	}
	return names
}

// AppendValidText is [value.AppendText], except that text which is not UTF-8, as SQLite may hold, is written as
// binary.
func AppendValidText(dst []byte, v value.Value) []byte {
	if v.Kind == value.Text && !utf8.Valid(v.Bytes) {
		v.Kind = value.Binary
	}
	return value.AppendText(dst, v)
}
