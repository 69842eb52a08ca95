package files

import (
	"fmt"
	"io"
)

// The limits keep a damaged or hostile file from using up memory or time.
const (
	maxRecord  = 64 << 20
	maxDepth   = 1000
	maxColumns = 16384
)

var (
	errRecordSize = fmt.Errorf("a record is larger than the limit of %d MiB", maxRecord>>20)
	errDepth      = fmt.Errorf("values are nested deeper than the limit of %d levels", maxDepth)
	errColumns    = fmt.Errorf("there are more columns than the limit of %d", maxColumns)
)

// recordLimiter fails a parser that takes more than maxRecord bytes without finishing a record.
type recordLimiter struct {
	io.Reader
	taken int
}

func (l *recordLimiter) Read(p []byte) (int, error) {
	if l.taken > maxRecord {
		return 0, errRecordSize
	}
	n, err := l.Reader.Read(p)
	l.taken += n
	return n, err
}

func (l *recordLimiter) nextRecord() { l.taken = 0 }
