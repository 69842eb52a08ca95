package parquetfile

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// The library refuses three things that other readers take: metadata with a key but no value, the LZ4 codec that
// preceded LZ4_RAW, and a compressed page of version 2 that has only NULLs and so no data. A file that has one of them
// is read from a temporary copy that has none.

const magic = "PAR1"

// makeReadable sets r.content.
func (r *reader) makeReadable(ctx context.Context) error {
	r.content = r.source.Content
	err := r.rewriteIfNeeded(ctx)
	if _, lacksField := errors.AsType[*thrift.MissingField](err); lacksField {
		if r.content, err = r.source.Spool.Add(r.writeWithValues); err == nil {
			err = r.rewriteIfNeeded(ctx)
		}
	}
	return err
}

func (r *reader) rewriteIfNeeded(ctx context.Context) error {
	return r.withFile(func(file *parquet.File) (err error) {
		for _, group := range file.Metadata().RowGroups {
			for i := range group.Columns {
				if chunk := &group.Columns[i].MetaData; chunk.Codec == format.Lz4 || hasEmptyPage(file, chunk) {
					r.content, err = r.source.Spool.Add(func(w io.Writer) error { return rewrite(ctx, w, file) })
					return err
				}
			}
		}
		return nil
	})
}

// hasEmptyPage leaves a page that cannot be read to the scan, which reports it with its row.
func hasEmptyPage(file io.ReaderAt, chunk *format.ColumnMetaData) bool {
	if chunk.Codec == format.Uncompressed {
		return false
	}
	for page, err := range storedPages(file, chunk) {
		if err != nil || page.Type == format.DataPage {
			return false
		}
		if page.isCompressed() && page.levelBytes() == page.CompressedPageSize {
			return true
		}
	}
	return false
}

func (p *storedPage) isCompressed() bool {
	stated := p.DataPageHeaderV2.V.IsCompressed
	return !stated.Valid || stated.V
}

// levelBytes returns the size of the levels that a page of version 2 starts with, which are never compressed.
func (p *storedPage) levelBytes() int32 {
	return p.DataPageHeaderV2.V.DefinitionLevelsByteLength + p.DataPageHeaderV2.V.RepetitionLevelsByteLength
}

// rewrite copies a file, with its LZ4 pages decompressed and its empty pages marked as not compressed. It changes the
// file's metadata to those of the copy.
func rewrite(ctx context.Context, w io.Writer, file *parquet.File) error {
	offset := int64(0)
	write := func(data []byte, err error) error {
		if err == nil {
			_, err = w.Write(data)
		}
		offset += int64(len(data))
		return cmp.Or(err, ctx.Err())
	}
	err := write([]byte(magic), nil)
	for _, group := range file.Metadata().RowGroups {
		for i := 0; i < len(group.Columns) && err == nil; i++ {
			chunk, start := &group.Columns[i].MetaData, offset
			for page, fault := range storedPages(file, chunk) {
				if err = cmp.Or(err, fault); err == nil {
					err = write(page.rewritten(chunk.Codec == format.Lz4))
				}
			}
			// The library finds a dictionary at the start of the data too.
			chunk.DictionaryPageOffset, chunk.DataPageOffset, chunk.TotalCompressedSize = 0, start, offset-start
			if chunk.Codec == format.Lz4 {
				chunk.Codec = format.Uncompressed
			}
		}
	}
	if err != nil {
		return err
	}
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), file.Metadata())
	return write(endFile(footer), err)
}

// endFile appends to a footer the length and the mark that follow it.
func endFile(footer []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), magic...)
}

var (
	errChecksum = damaged("a page does not match its checksum")
	errLZ4      = damaged("a page is not valid LZ4")
)

// rewritten returns a page's header and data for the copy.
func (p *storedPage) rewritten(isLZ4 bool) ([]byte, error) {
	data, levels := make([]byte, p.CompressedPageSize), p.levelBytes()
	if _, err := io.ReadFull(p.data, data); err != nil {
		return nil, damaged(err)
	}
	switch {
	case levels < 0 || levels > min(p.CompressedPageSize, p.UncompressedPageSize):
		return nil, errPageHeader
	case p.CRC != 0 && uint32(p.CRC) != crc32.ChecksumIEEE(data):
		return nil, errChecksum
	case levels == p.CompressedPageSize:
		p.DataPageHeaderV2.V.IsCompressed = thrift.New(false)
	case isLZ4 && p.isCompressed():
		plain := make([]byte, p.UncompressedPageSize)
		if copy(plain, data[:levels]); !decompressLZ4(plain[levels:], data[levels:]) {
			return nil, errLZ4
		}
		data, p.CompressedPageSize, p.CRC = plain, p.UncompressedPageSize, 0
	}
	header, err := thrift.Marshal(new(thrift.CompactProtocol), &p.PageHeader)
	return append(header, data...), err
}

// decompressLZ4 reports whether src fills dst exactly. Hadoop puts the two sizes before each of several blocks, and
// other writers have one bare block.
func decompressLZ4(dst, src []byte) bool {
	fills := func(dst, block []byte) bool {
		n, err := lz4.UncompressBlock(block, dst)
		return err == nil && n == len(dst)
	}
	const sizes = 8
	out, in := dst, src
	for len(in) >= sizes {
		plain, packed := int64(binary.BigEndian.Uint32(in)), sizes+int64(binary.BigEndian.Uint32(in[4:]))
		if plain > int64(len(out)) || packed > int64(len(in)) || !fills(out[:plain], in[sizes:packed]) {
			break
		}
		out, in = out[plain:], in[packed:]
	}
	return len(out) == 0 && len(in) == 0 || fills(dst, src)
}
