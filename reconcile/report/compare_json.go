package report

import (
	"bufio"
	"cmp"
	"io"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/value"
)

// objectEncoder holds the quoted names of an object's members.
type objectEncoder []string

func newObjectEncoder(columns []reconcile.Column) (names objectEncoder) {
	for _, column := range columns {
		names = append(names, quoteJSON(column.Name)+":")
	}
	return names
}

func (names objectEncoder) append(dst []byte, cells value.Cells) []byte {
	dst = append(dst, '{')
	for i, v := range cells.All() {
		dst = value.AppendJSON(append(comma(dst, i), names[i]...), v)
	}
	return append(dst, '}')
}

// jsonArray writes an array with an element to a line.
type jsonArray struct {
	out     *bufio.Writer
	started bool
}

func (a *jsonArray) add(element []byte) error {
	opening := ",\n"
	if !a.started {
		opening, a.started = "[\n", true
	}
	_, _ = a.out.WriteString(opening) // The next write fails too.
	_, err := a.out.Write(element)
	return err
}

func (a *jsonArray) end() error {
	closing := "[]"
	if a.started {
		closing = "\n]"
	}
	_, err := a.out.WriteString(closing)
	return err
}

// jsonRecords writes records into an array, or else a line each.
type jsonRecords struct {
	objects objectEncoder
	array   *jsonArray
	out     *bufio.Writer
	line    []byte
}

func (j *jsonRecords) Write(record value.Cells) error {
	j.line = j.objects.append(j.line[:0], record)
	if j.array != nil {
		return j.array.add(j.line)
	}
	j.line = append(j.line, '\n')
	_, err := j.out.Write(j.line)
	return err
}

func (j *jsonRecords) Commit() error {
	if j.array == nil {
		return nil
	}
	return j.array.end()
}

func (*jsonRecords) Close() error { return nil }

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
		c.key = append(c.key, quoteJSON(name)+":")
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

func appendString(dst []byte, text string) []byte {
	quoted, _ := jsontext.AppendQuote(dst, text) // Bytes that are not UTF-8 are replaced.
	return quoted
}
