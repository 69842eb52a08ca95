package parquetfile

import (
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/reconcile/reconcile/dialects/files/internal/codec"
	"github.com/reconcile/reconcile/reconcile/value"
)

// fieldReader reads one field of a schema. Lists, maps and structs are put together as JSON.
type fieldReader struct {
	*parquet.Column
	children []*fieldReader
	// leaves are all the leaf columns within the field.
	leaves []*leafCursor
	// flat is the leaf of a field that is a plain column.
	flat     *leafCursor
	document []byte
}

func (s *fileScan) newField(column *parquet.Column) *fieldReader {
	f, first := &fieldReader{Column: column}, len(s.leaves)
	if column.Leaf() {
		valueType, err := typeOfLeaf(column)
		s.fail(err)
		s.leaves = append(s.leaves, &leafCursor{
			scan: s, column: column, valueType: valueType, defined: byte(column.MaxDefinitionLevel()),
		})
	}
	for _, child := range column.Columns() {
		f.children = append(f.children, s.newField(child))
	}
	f.leaves = s.leaves[first:]
	if len(f.leaves) == 0 {
		s.fail(errSchema)
	}
	if column.Leaf() && !column.Repeated() {
		f.flat = f.leaves[0]
	}
	return f
}

// nextDocument returns a nested field's value in the next row.
func (f *fieldReader) nextDocument() value.Value {
	if f.Optional() && f.skipAbsent() {
		return value.Value{}
	}
	f.document = f.appendField(f.document[:0])
	return value.Value{Kind: value.JSON, Bytes: f.document}
}

// skipAbsent consumes the field's next entry if it is a NULL or an empty list, and reports whether it was.
func (f *fieldReader) skipAbsent() bool {
	if f.leaves[0].definition() >= f.MaxDefinitionLevel() {
		return false
	}
	for _, leaf := range f.leaves {
		leaf.next()
	}
	return true
}

func (f *fieldReader) appendField(dst []byte) []byte {
	switch {
	case f.Repeated():
		return f.appendRepeats(dst, "[]", f.appendPresent)
	case f.Optional() && f.skipAbsent():
		return append(dst, "null"...)
	}
	return f.appendPresent(dst)
}

// appendRepeats appends the items of a repeated field between a pair of brackets.
func (f *fieldReader) appendRepeats(dst []byte, brackets string, appendItem func([]byte) []byte) []byte {
	if f.skipAbsent() {
		return append(dst, brackets...)
	}
	dst = appendItem(append(dst, brackets[0]))
	for first := f.leaves[0]; first.continues(f.MaxRepetitionLevel()) && len(dst) <= codec.MaxRecord; {
		dst = appendItem(append(dst, ','))
	}
	return append(dst, brackets[1])
}

func (f *fieldReader) appendPresent(dst []byte) []byte {
	if f.Leaf() {
		return value.AppendJSON(dst, f.leaves[0].next())
	}
	items := f.children[0]
	if len(f.children) == 1 && items.Repeated() {
		switch logicalType(f.Type()).(type) {
		case *format.ListType:
			// A list's repeated group normally wraps each item. Older writers made the group
			// the item itself, and marked that by one of these names.
			if len(items.children) == 1 && items.Name() != "array" && items.Name() != f.Name()+"_tuple" {
				return items.appendRepeats(dst, "[]", items.children[0].appendField)
			}
			return items.appendField(dst)
		case *format.MapType:
			switch len(items.children) {
			case 1: // A map may have only keys. Arrow reads that as a list too.
				return items.appendRepeats(dst, "[]", items.children[0].appendField)
			case 2:
				return items.appendRepeats(dst, "{}", items.appendMapEntry)
			}
		}
	}
	before := byte('{')
	for _, child := range f.children {
		dst = value.AppendJSON(append(dst, before), value.Of(value.Text, child.Name()))
		dst, before = child.appendField(append(dst, ':')), ','
	}
	return append(dst, '}')
}

func (f *fieldReader) appendMapEntry(dst []byte) []byte {
	start := len(dst)
	dst = f.children[0].appendField(dst)
	if dst[start] != '"' {
		dst = value.AppendJSON(dst[:start], value.Of(value.Text, string(dst[start:])))
	}
	return f.children[1].appendField(append(dst, ':'))
}
