package files

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/reconcile/reconcile/reconcile/value"
)

// leafCursor moves through the entries of one stored column, a page at a time.
type leafCursor struct {
	scan   *parquetScan
	column *parquet.Column
	kind   value.Kind
	// defined is the definition level of an entry that is not NULL.
	defined byte

	pages parquet.Pages
	page  parquet.Page
	// The levels are empty for a column that is never NULL, or never repeated.
	definitions, repetitions []byte
	// entry counts all of the page's entries, and stored those that have a value.
	entry, entries, stored int
	hasNulls               bool
	// With a dictionary, indexes holds each value's place there, and data and spell are the dictionary's.
	data       encoding.Values
	dictionary parquet.Dictionary
	indexes    []int32
	spell      speller
}

// more reports whether the row group has another entry.
func (c *leafCursor) more() bool { return c.entry < c.entries || c.turnPage() }

func (c *leafCursor) turnPage() bool {
	for c.entry >= c.entries && c.scan.err == nil {
		parquet.Release(c.page)
		c.page = nil
		page, err := c.pages.ReadPage()
		if err == nil {
			err = c.load(page)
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

func (c *leafCursor) load(page parquet.Page) (err error) {
	c.page, c.entry, c.entries, c.stored, c.indexes = page, 0, int(page.NumValues()), 0, nil
	c.definitions, c.repetitions = page.DefinitionLevels(), page.RepetitionLevels()
	if c.hasNulls = page.NumNulls() > 0; page.NumNulls() == page.NumValues() {
		return nil
	}
	data, dictionary := page.Data(), page.Dictionary()
	if dictionary != nil {
		if c.indexes = data.Int32(); dictionary == c.dictionary {
			return nil
		}
		data = dictionary.Page().Data()
	}
	c.dictionary, c.data = dictionary, data
	c.spell, err = newSpeller(typeOfLeaf(c.scan.file, c.column), data)
	if err == nil && dictionary != nil && dictionary.Len() <= mostSpelt && data.Kind() != encoding.ByteArray {
		c.spell = spellOnce(c.spell, dictionary.Len())
	}
	return err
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
	return value.Value{Kind: c.kind, Bytes: c.spell(i)}
}

// peek gives, for the page's next entries, the position of each value in data, or -1 for NULL.
func (c *leafCursor) peek(picks []int32) {
	stored := int32(c.stored)
	switch {
	case c.hasNulls:
		for i, level := range c.definitions[c.entry:][:len(picks)] {
			if picks[i] = -1; level != c.defined {
				continue
			}
			if picks[i] = stored; c.indexes != nil {
				picks[i] = c.index(stored)
			}
			stored++
		}
	case c.indexes != nil:
		for i := range picks {
			picks[i] = c.index(stored + int32(i))
		}
	default:
		for i := range picks {
			picks[i] = stored + int32(i)
		}
	}
}

// index keeps a damaged, negative index from passing for NULL: it is then out of range.
func (c *leafCursor) index(stored int32) int32 {
	return int32(min(uint32(c.indexes[stored]), math.MaxInt32-1))
}

// skip passes over some of the page's entries.
func (c *leafCursor) skip(n int) {
	if c.hasNulls {
		c.stored += bytes.Count(c.definitions[c.entry:][:n], []byte{c.defined})
	} else {
		c.stored += n
	}
	c.entry += n
}

func (c *leafCursor) close() {
	parquet.Release(c.page)
	c.scan.fail(c.pages.Close())
	c.page, c.dictionary, c.entry, c.entries = nil, nil, 0, 0
}

// checkPageSizes reads a column chunk's page headers, since the library allocates whatever they ask for.
func checkPageSizes(file *parquet.File, chunk *format.ColumnMetaData) error {
	start := chunk.DataPageOffset
	if chunk.DictionaryPageOffset != 0 {
		start = chunk.DictionaryPageOffset
	}
	section := io.NewSectionReader(file, start, chunk.TotalCompressedSize)
	buffer := bufio.NewReaderSize(section, 1024)
	decoder := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(buffer))
	for offset := int64(0); offset < section.Size(); {
		var header format.PageHeader
		if err := decoder.Decode(&header); err != nil || header.CompressedPageSize < 0 {
			return errors.New("damaged Parquet file: a page header cannot be read")
		}
		entries := max(header.DataPageHeader.V.NumValues, header.DataPageHeaderV2.V.NumValues, header.DictionaryPageHeader.V.NumValues)
		if max(header.CompressedPageSize, header.UncompressedPageSize) > maxPage || entries > maxPage/8 {
			return errPageSize
		}
		var err error
		if offset, err = section.Seek(int64(header.CompressedPageSize)-int64(buffer.Buffered()), io.SeekCurrent); err != nil {
			return err
		}
		buffer.Reset(section)
	}
	return nil
}
