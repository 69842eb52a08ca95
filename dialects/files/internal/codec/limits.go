package codec

import (
	"fmt"
	"io"
)

// These limits keep a damaged or hostile file from using up memory or time: the bytes of one record,
// the levels of nesting, and the number of columns.
const (
	MaxRecord  = 64 << 20
	MaxDepth   = 1000
	MaxColumns = 16384
)

// The errors for a file that passes a limit.
var (
	ErrRecordSize = fmt.Errorf("a record is larger than the limit of %d MiB", MaxRecord>>20)
	ErrDepth      = fmt.Errorf("values are nested deeper than the limit of %d levels", MaxDepth)
	ErrColumns    = fmt.Errorf("there are more columns than the limit of %d", MaxColumns)
)

// RecordLimiter stands between a file and a parser that buffers without limit. It fails with [ErrRecordSize] once
// the parser has read more than [MaxRecord] bytes of one record.
type RecordLimiter struct {
	io.Reader
	used int
}

func (l *RecordLimiter) Read(p []byte) (int, error) {
	if l.Exceeded() {
		return 0, ErrRecordSize
	}
	n, err := l.Reader.Read(p)
	l.used += n
	return n, err
}

// NextRecord starts the count again for a new record.
func (l *RecordLimiter) NextRecord() { l.used = 0 }

// Count adds memory that the current record takes beyond the bytes that were read for it.
func (l *RecordLimiter) Count(size int) { l.used += size }

// Exceeded reports whether the current record has passed the limit.
func (l *RecordLimiter) Exceeded() bool { return l.used > MaxRecord }
