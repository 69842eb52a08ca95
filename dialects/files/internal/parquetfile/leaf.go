package parquetfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"

	"github.com/reconcile/reconcile/reconcile/value"
)

// leafCursor moves through the entries of one leaf column in one row group, a page at a time. An entry is a value or
// a NULL. Its definition level says how many of the optional fields on the column's path are present, and its
// repetition level at which depth of nested lists it continues the entry before.
type leafCursor struct {
	scan      *fileScan
	column    *parquet.Column
	valueType value.Type
	// defined is the definition level of an entry that is not NULL.
	defined byte

	pages parquet.Pages
	page  parquet.Page
	decodedPage
	// entry is the position of the page's next entry, and stored the number of values before it.
	entry, stored int
	// formatValue gives the text of a value in data. It is kept from page to page
	// as long as they use the same dictionary, which is formatterFor.
	formatValue  formatter
	formatterFor parquet.Dictionary
}

// more reports whether the row group has another entry.
func (c *leafCursor) more() bool { return c.entry < c.entries || c.nextPage() }

func (c *leafCursor) nextPage() bool {
	for c.entry >= c.entries && c.scan.err == nil {
		parquet.Release(c.page)
		c.page = nil
		err := callLibrary(func() (err error) {
			c.page, err = c.pages.ReadPage()
			return err
		})
		if err == nil {
			err = c.load()
		}
		switch {
		case errors.Is(err, io.EOF):
			return false
		case err != nil:
			c.scan.fail(fmt.Errorf("column %q: %w", c.column.Path()[0], err))
		default:
			c.scan.fail(c.scan.cancelled())
		}
	}
	return c.scan.err == nil
}

// load moves to the start of c.page. If that fails, the cursor has no entries.
func (c *leafCursor) load() error {
	c.decodedPage, c.entry, c.stored = decodedPage{}, 0, 0
	page, err := decodePage(c.page, c.column)
	if err != nil {
		return err
	}
	if page.nulls < page.entries && (page.dictionary == nil || page.dictionary != c.formatterFor) {
		c.formatValue, err = newFormatter(c.valueType, page.data)
		if err != nil {
			return err
		}
		c.formatterFor = page.dictionary
		smallDictionary := page.dictionary != nil && page.dictionarySize <= maxCachedDictionary
		if smallDictionary && page.data.Kind() != encoding.ByteArray {
			c.formatValue = cacheAll(c.formatValue, page.dictionarySize)
		}
	}
	c.decodedPage = page
	return nil
}

// maxCachedDictionary is the size of the largest dictionary whose values are all formatted in advance.
const maxCachedDictionary = 4096

// cacheAll formats n values once, and returns a formatter that looks them up.
func cacheAll(formatValue formatter, n int) formatter {
	var all []byte
	ends := make([]int, n+1)
	for i := range n {
		all = append(all, formatValue(i)...)
		ends[i+1] = len(all)
	}
	return func(i int) []byte { return all[ends[i]:ends[i+1]] }
}

// definition returns the next entry's definition level, or 0 if there is no entry.
func (c *leafCursor) definition() int {
	if !c.more() {
		return 0
	}
	return int(c.definitions[c.entry])
}

// continues reports whether the next entry belongs to the current list at the given repetition level.
func (c *leafCursor) continues(level int) bool {
	return c.more() && int(c.repetitions[c.entry]) >= level
}

// next consumes an entry and returns its value, which is valid until the cursor is used again.
func (c *leafCursor) next() value.Value {
	if !c.more() {
		c.scan.fail(errRowCount)
		return value.Value{}
	}
	c.entry++
	if c.defined > 0 && c.definitions[c.entry-1] < c.defined {
		return value.Value{}
	}
	i := c.stored
	c.stored++
	if c.indexes != nil {
		i = int(c.indexes[i])
	}
	return value.Value{Kind: c.valueType.Kind, Bytes: c.formatValue(i)}
}

// peek fills positions with the position in data of each of the page's next entries, or -1 for NULL. It does not
// consume them.
func (c *leafCursor) peek(positions []int32) {
	stored := int32(c.stored)
	switch {
	case c.nulls > 0:
		for i, level := range c.definitions[c.entry:][:len(positions)] {
			positions[i] = -1
			if level != c.defined {
				continue
			}
			positions[i] = stored
			if c.indexes != nil {
				positions[i] = c.indexes[stored]
			}
			stored++
		}
	case c.indexes != nil:
		copy(positions, c.indexes[stored:])
	default:
		for i := range positions {
			positions[i] = stored + int32(i)
		}
	}
}

// skip consumes n of the page's entries.
func (c *leafCursor) skip(n int) {
	if c.nulls > 0 {
		c.stored += bytes.Count(c.definitions[c.entry:][:n], []byte{c.defined})
	} else {
		c.stored += n
	}
	c.entry += n
}

func (c *leafCursor) close() {
	parquet.Release(c.page)
	c.scan.fail(c.pages.Close())
	c.page, c.formatterFor, c.entry, c.entries = nil, nil, 0, 0
}
