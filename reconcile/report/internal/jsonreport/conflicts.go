package jsonreport

import (
	"bufio"
	"cmp"
	"io"
	"strconv"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/value"
)

// ConflictWriter streams the conflicts of a merge as a JSON array.
type ConflictWriter struct {
	array jsonArray
	key   objectEncoder
	line  []byte
}

// NewConflictWriter returns a writer for conflicts whose key has the given columns.
func NewConflictWriter(w io.Writer, key []string) *ConflictWriter {
	c := &ConflictWriter{array: jsonArray{out: bufio.NewWriterSize(w, 64<<10)}}
	for _, name := range key {
		c.key = append(c.key, quote(name)+":")
	}
	return c
}

// Write adds a conflict. A dataset's second record of the key goes by the name dataset#2, and so on.
func (c *ConflictWriter) Write(conflict reconcile.Conflict) error {
	line := c.key.append(append(c.line[:0], `{"key":`...), conflict.Key)
	line = append(appendString(append(line, `,"field":`...), conflict.Field), `,"sources":{`...)
	for i, offer := range conflict.Offers {
		line = appendString(comma(line, i), offer.Dataset)
		if offer.Repeat > 0 {
			line = append(strconv.AppendInt(append(line[:len(line)-1], '#'), int64(offer.Repeat+1), 10), '"')
		}
		line = value.AppendJSON(append(line, ':'), offer.Value)
	}
	line = value.AppendJSON(append(line, `},"selected":`...), conflict.Offers[0].Value)
	resolvedBy := "priority"
	if conflict.ByNewest {
		resolvedBy = "newest"
	}
	line = append(appendString(append(line, `,"resolved_by":`...), resolvedBy), '}')
	c.line = line
	return c.array.add(c.line)
}

// Finish ends the array and flushes it.
func (c *ConflictWriter) Finish() error {
	return cmp.Or(c.array.end(), c.array.out.WriteByte('\n'), c.array.out.Flush())
}
