package parquetfile

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// A damaged file shows itself in two ways. The Parquet library may panic on it, which callLibrary turns into an
// error. Or the library may hand over counts and indexes that do not fit each other, which the checks in this file
// refuse before the reader uses them. Any other panic is a bug of ours, and is left to the caller to report as one.

// maxPageBytes limits the decompressed size of a page.
const maxPageBytes = 256 << 20

var (
	errPageSize   = fmt.Errorf("a page unpacks to more than the limit of %d MiB", maxPageBytes>>20)
	errRowCount   = damaged("it does not hold the number of rows that it states")
	errPageHeader = damaged("a page header cannot be read")
	errPageValues = damaged("a page does not hold the values that it states")
	errSchema     = damaged("its schema is not valid")
)

func damaged(cause any) error { return fmt.Errorf("damaged Parquet file: %v", cause) }

// callLibrary runs call, and reports a panic in it as damage to the file. So that no bug of ours is blamed on
// the file, call must do nothing but call the Parquet library and keep the results.
func callLibrary(call func() error) (err error) {
	defer func() {
		cause := recover()
		if cause != nil {
			err = damaged(cause)
		}
	}()
	return call()
}

// checkPageSizes reads a column chunk's page headers in advance, because the library allocates whatever they ask for.
func checkPageSizes(file *parquet.File, chunk *format.ColumnMetaData) error {
	section := io.NewSectionReader(file, cmp.Or(chunk.DictionaryPageOffset, chunk.DataPageOffset),
		chunk.TotalCompressedSize)
	buffer := bufio.NewReaderSize(section, 1024)
	decoder := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(buffer))
	for offset := int64(0); offset < section.Size(); buffer.Reset(section) {
		var page format.PageHeader
		err := callLibrary(func() error { return decoder.Decode(&page) })
		entries := max(page.DataPageHeader.V.NumValues, page.DataPageHeaderV2.V.NumValues,
			page.DictionaryPageHeader.V.NumValues)
		switch {
		case err != nil || page.CompressedPageSize < 0:
			return errPageHeader
		case max(page.CompressedPageSize, page.UncompressedPageSize) > maxPageBytes || entries > maxPageBytes/8:
			return errPageSize
		}
		offset, err = section.Seek(int64(page.CompressedPageSize)-int64(buffer.Buffered()), io.SeekCurrent)
		if err != nil {
			return err
		}
	}
	return nil
}

// decodedPage is what the library has decoded of one page.
type decodedPage struct {
	// entries counts the page's entries, and nulls those of them that have no value.
	entries, nulls int
	// definitions is empty for a column that is never NULL, and repetitions for one that is never repeated.
	definitions, repetitions []byte
	// data holds the values. If the page uses a dictionary, data is the dictionary's
	// values, and indexes holds the position there of each of the page's values.
	data           encoding.Values
	dictionary     parquet.Dictionary
	dictionarySize int
	indexes        []int32
}

// decodePage asks the library for the contents of a page, and checks that they are safe to index.
func decodePage(page parquet.Page, column *parquet.Column) (decodedPage, error) {
	var p decodedPage
	err := callLibrary(func() error {
		p.entries, p.nulls = int(page.NumValues()), int(page.NumNulls())
		p.definitions, p.repetitions = page.DefinitionLevels(), page.RepetitionLevels()
		if p.nulls == p.entries {
			return nil
		}
		p.data, p.dictionary = page.Data(), page.Dictionary()
		if p.dictionary != nil {
			p.indexes, p.dictionarySize = p.data.Int32(), p.dictionary.Len()
			p.data = p.dictionary.Page().Data()
		}
		return nil
	})
	if err == nil && (!p.levelsFit(column) || !p.valuesFit(column.Type().Kind())) {
		err = errPageValues
	}
	return p, err
}

// levelsFit reports whether each entry has the levels that its column needs, and they agree with the count of NULLs.
func (p *decodedPage) levelsFit(column *parquet.Column) bool {
	if column.MaxRepetitionLevel() > 0 && len(p.repetitions) != p.entries {
		return false
	}
	present := byte(column.MaxDefinitionLevel())
	if present == 0 {
		return p.nulls == 0 && p.entries >= 0
	}
	return len(p.definitions) == p.entries && bytes.Count(p.definitions, []byte{present}) == p.entries-p.nulls &&
		(p.nulls == 0 || slices.Max(p.definitions) <= present)
}

// valuesFit reports whether the page has a value of the given physical type for each entry that is not NULL.
func (p *decodedPage) valuesFit(physical parquet.Kind) bool {
	count := p.entries - p.nulls
	if count == 0 {
		return true
	}
	if p.dictionary == nil {
		return countValues(p.data, physical) >= count
	}
	if len(p.indexes) < count || countValues(p.data, physical) < p.dictionarySize {
		return false
	}
	for _, index := range p.indexes[:count] {
		if uint(index) >= uint(p.dictionarySize) {
			return false
		}
	}
	return true
}

// countValues returns how many values of a physical type data holds, which is none if it is of another type.
func countValues(data encoding.Values, physical parquet.Kind) int {
	if physical < 0 || data.Kind() != encodingKinds[physical] {
		return 0
	}
	stored, offsets := data.Data()
	switch physical {
	case parquet.Boolean:
		return 8 * len(stored)
	case parquet.ByteArray:
		if len(offsets) == 0 || int(offsets[len(offsets)-1]) > len(stored) {
			return 0
		}
		return len(offsets) - 1
	case parquet.FixedLenByteArray:
		_, size := data.FixedLenByteArray()
		if size <= 0 {
			return 0
		}
		return len(stored) / size
	default:
		return len(stored) / storedWidths[physical]
	}
}

var encodingKinds = [...]encoding.Kind{
	parquet.Boolean:           encoding.Boolean,
	parquet.Int32:             encoding.Int32,
	parquet.Int64:             encoding.Int64,
	parquet.Int96:             encoding.Int96,
	parquet.Float:             encoding.Float,
	parquet.Double:            encoding.Double,
	parquet.ByteArray:         encoding.ByteArray,
	parquet.FixedLenByteArray: encoding.FixedLenByteArray,
}
