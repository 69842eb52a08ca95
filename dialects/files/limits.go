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
	// maxWorkbook is a workbook's unpacked size, and maxSharedText that of its strings, which are held in memory.
	maxWorkbook   = 2 << 30
	maxSharedText = 256 << 20
	// maxPage is the unpacked size of a Parquet page.
	maxPage = 256 << 20
)

var (
	errRecordSize   = fmt.Errorf("a record is larger than the limit of %d MiB", maxRecord>>20)
	errDepth        = fmt.Errorf("values are nested deeper than the limit of %d levels", maxDepth)
	errColumns      = fmt.Errorf("there are more columns than the limit of %d", maxColumns)
	errWorkbookSize = fmt.Errorf("the workbook unpacks to more than the limit of %d GiB", maxWorkbook>>30)
	errSharedText   = fmt.Errorf("the workbook's shared strings unpack to more than the limit of %d MiB", maxSharedText>>20)
	errPageSize     = fmt.Errorf("a page unpacks to more than the limit of %d MiB", maxPage>>20)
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
