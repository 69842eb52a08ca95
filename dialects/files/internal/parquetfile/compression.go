package parquetfile

import (
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// pageCodecs is the option with which files are opened, so that a [pageCodec] decompresses their pages.
var pageCodecs = parquet.FileCompressionCodecs(pageCodec{&parquet.Snappy}, pageCodec{&parquet.Gzip},
	pageCodec{&parquet.Brotli}, pageCodec{&parquet.Zstd}, pageCodec{&parquet.Lz4Raw})

// pageCodec is one of the library's codecs, with two changes to how it reads.
type pageCodec struct{ compress.Codec }

// Decode decompresses src into page, which has the size that the page's header states.
func (c pageCodec) Decode(page, src []byte) ([]byte, error) {
	switch {
	case len(src) == 0: // Spark leaves out even the codec's framing where a page of version 2 has only NULLs.
		return page[:0], nil
	case c.CompressionCodec() == format.Lz4Raw: // On damage, the library would try buffers of up to 255 times the size.
		n, err := lz4.UncompressBlock(src, page)
		return page[:n], err
	}
	return c.Codec.Decode(page, src)
}
