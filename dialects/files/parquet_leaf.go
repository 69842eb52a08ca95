package files

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"

	"github.com/reconcile/reconcile/reconcile/value"
)

// leafCursor moves through the entries of one stored column, a page at a time.
type leafCursor struct {
	scan      *parquetScan
	column    *parquet.Column
	valueType value.Type
	// defined is the definition level of an entry that is not NULL.
	defined byte

	pages parquet.Pages
	page  parquet.Page
	decodedPage
	// entry is the position of the page's next entry, and stored the number of values before it.
	entry, stored int
	// spell formats the values of data. It is kept from page to page while spellsFrom, the dictionary, is the same.
	spell      speller
	spellsFrom parquet.Dictionary
}

// more reports whether the row group has another entry.
func (c *leafCursor) more() bool { return c.entry < c.entries || c.turnPage() }

func (c *leafCursor) turnPage() bool {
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
	if page.nulls < page.entries && (page.dictionary == nil || page.dictionary != c.spellsFrom) {
		c.spell, err = newSpeller(c.valueType, page.data)
		if err != nil {
			return err
		}
		c.spellsFrom = page.dictionary
		if page.dictionary != nil && page.dictionarySize <= mostSpelt && page.data.Kind() != encoding.ByteArray {
			c.spell = spellOnce(c.spell, page.dictionarySize)
		}
	}
	c.decodedPage = page
	return nil
}

// mostSpelt is the size of the largest dictionary whose spellings are kept.
const mostSpelt = 4096

func spellOnce(spell speller, n int) speller {
	var all []byte
	ends := make([]int, n+1)
	for i := range n {
		all = append(all, spell(i)...)
		ends[i+1] = len(all)
	}
	return func(i int) []byte { return all[ends[i]:ends[i+1]] }
}

// definition returns how many levels of the next entry's path are present.
func (c *leafCursor) definition() int {
	if !c.more() {
		return 0
	}
	return int(c.definitions[c.entry])
}

// continues reports whether the next entry belongs to the same list, at a level of repetition.
func (c *leafCursor) continues(level int) bool {
	return c.more() && int(c.repetitions[c.entry]) >= level
}

// next takes an entry. The value lasts until the cursor is used again.
func (c *leafCursor) next() value.Value {
	if !c.more() {
		c.scan.fail(errRowCount)
		return value.Value{}
	}
	if c.entry++; c.defined > 0 && c.definitions[c.entry-1] < c.defined {
		return value.Value{}
	}
	i := c.stored
	if c.stored++; c.indexes != nil {
		i = int(c.indexes[i])
	}
	return value.Value{Kind: c.valueType.Kind, Bytes: c.spell(i)}
}

// peek gives, for the page's next entries, the position of each value in data, or -1 for NULL.
func (c *leafCursor) peek(picks []int32) {
	stored := int32(c.stored)
	switch {
	case c.nulls > 0:
		for i, level := range c.definitions[c.entry:][:len(picks)] {
			if picks[i] = -1; level != c.defined {
				continue
			}
			if picks[i] = stored; c.indexes != nil {
				picks[i] = c.indexes[stored]
			}
			stored++
		}
	case c.indexes != nil:
		copy(picks, c.indexes[stored:])
	default:
		for i := range picks {
			picks[i] = stored + int32(i)
		}
	}
}

// skip passes over some of the page's entries.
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
	c.page, c.spellsFrom, c.entry, c.entries = nil, nil, 0, 0
}
