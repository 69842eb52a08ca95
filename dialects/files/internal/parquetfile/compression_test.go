package parquetfile_test

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/reconcile/reconcile/dialects/files/internal/filetest"
)

// onePage is a file of one column and one page of version 2, taken apart.
type onePage struct {
	header         format.PageHeader
	levels, values []byte
	metadata       *format.FileMetaData
}

func newOnePage(t *testing.T, values ...*int64) onePage {
	type row struct {
		N *int64 `parquet:"n"`
	}
	rows := make([]row, len(values))
	for i, v := range values {
		rows[i].N = v
	}
	var stored bytes.Buffer
	if err := parquet.Write(&stored, rows, parquet.DataPageVersion(2)); err != nil {
		t.Fatal(err)
	}
	file, err := parquet.OpenFile(bytes.NewReader(stored.Bytes()), int64(stored.Len()))
	if err != nil {
		t.Fatal(err)
	}
	p := onePage{metadata: file.Metadata()}
	stored.Next(len("PAR1"))
	if err := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(&stored)).Decode(&p.header); err != nil {
		t.Fatal(err)
	}
	p.levels = stored.Next(int(p.header.DataPageHeaderV2.V.DefinitionLevelsByteLength))
	p.values = stored.Next(int(p.header.CompressedPageSize) - len(p.levels))
	return p
}

// join returns the file, with values that are said to be compressed by a codec.
func (p onePage) join(t *testing.T, codec format.CompressionCodec, values []byte, edit func([]byte) []byte) string {
	p.header.CRC, p.header.CompressedPageSize = 0, int32(len(p.levels)+len(values))
	p.header.DataPageHeaderV2.V.IsCompressed = thrift.New(true)
	header, _ := thrift.Marshal(new(thrift.CompactProtocol), &p.header)
	page := slices.Concat(header, p.levels, values)
	chunk := &p.metadata.RowGroups[0].Columns[0].MetaData
	chunk.Codec, chunk.TotalCompressedSize = codec, int64(len(page))
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), p.metadata)
	if err != nil {
		t.Fatal(err)
	}
	footer = edit(footer)
	return "PAR1" + string(slices.Concat(page, binary.LittleEndian.AppendUint32(footer, uint32(len(footer))))) + "PAR1"
}

func TestPagesOfOtherWriters(t *testing.T) {
	const want = "n / number:7 / NULL"
	p := newOnePage(t, new(int64(7)), nil)
	block := make([]byte, lz4.CompressBlockBound(len(p.values)))
	size, _ := lz4.CompressBlock(p.values, block, nil)
	block = block[:size]
	sizes := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, uint32(len(p.values))), uint32(size))
	cases := []filetest.Case{
		{"LZ4", "a.parquet", p.join(t, format.Lz4, block, bytes.Clone), want},
		{"Hadoop's LZ4", "a.parquet", p.join(t, format.Lz4, append(sizes, block...), bytes.Clone), want},
		{"LZ4_RAW", "a.parquet", p.join(t, format.Lz4Raw, block, bytes.Clone), want},
		{"damaged LZ4", "a.parquet", p.join(t, format.Lz4, block[:size-1], bytes.Clone), "!decompressing"},
		{"damaged LZ4_RAW", "a.parquet", p.join(t, format.Lz4Raw, block[:size-1], bytes.Clone), "!decompressing"},
		{"too few values", "a.parquet", p.join(t, format.Uncompressed, nil, bytes.Clone), `!row 1: column "n"`},
		{"only NULLs", "a.parquet", newOnePage(t, nil).join(t, format.Snappy, nil, bytes.Clone), "n / NULL"},
	}
	p.metadata.NumRows = 0
	p.metadata.RowGroups[0].Columns[0].MetaData.KeyValueMetadata = []format.KeyValue{{Key: "key", Value: "gone"}}
	dropValue := func(footer []byte) []byte { return bytes.Replace(footer, []byte("\x18\x04gone"), nil, 1) }
	filetest.ExpectAll(t, append(cases, filetest.Case{
		About: "a key without a value, and no count", Name: "a.parquet",
		Content: p.join(t, format.Uncompressed, p.values, dropValue), Want: want,
	}))
}
