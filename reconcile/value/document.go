package value

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// appendDocumentKey appends the key of a JSON text or an array. It reports
// false for one that has no canonical form, such as an object with a repeated
// name, which is then compared as text.
func (d Domain) appendDocumentKey(dst []byte, v Value) ([]byte, bool) {
	document, ok := d.toJSON(v)
	if !ok {
		return dst, false
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(document.Bytes))
	key, err := appendJSONKey(append(dst, tagJSON), decoder)
	if err != nil {
		return dst, false
	}
	_, err = decoder.ReadToken()
	return key, errors.Is(err, io.EOF)
}

var errNumber = errors.New("a number's exponent is out of range")

// appendJSONKey encodes the next value with object members sorted and numbers exact.
func appendJSONKey(dst []byte, decoder *jsontext.Decoder) ([]byte, error) {
	token, err := decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	kind := byte(token.Kind())
	switch kind {
	case '"':
		return appendBytesKey(dst, kind, []byte(token.String())), nil
	case '0':
		var n decimal
		if !n.parse([]byte(token.String())) {
			return nil, errNumber
		}
		return n.appendKey(append(dst, kind)), nil
	case '[':
		dst = append(dst, kind)
		for err == nil && decoder.PeekKind() != ']' {
			dst, err = appendJSONKey(dst, decoder)
		}
	case '{':
		dst, err = appendMemberKeys(append(dst, kind), decoder)
	default:
		return append(dst, kind), nil
	}
	if err == nil {
		_, err = decoder.ReadToken()
	}
	return append(dst, 0), err
}

func appendMemberKeys(dst []byte, decoder *jsontext.Decoder) ([]byte, error) {
	var members [][]byte
	for decoder.PeekKind() != '}' {
		member, err := appendJSONKey(nil, decoder)
		if err == nil {
			member, err = appendJSONKey(member, decoder)
		}
		if err != nil {
			return nil, err
		}
		members = append(members, member)
	}
	return appendSorted(dst, members), nil
}

func appendSorted(dst []byte, keys [][]byte) []byte {
	slices.SortFunc(keys, bytes.Compare)
	for _, key := range keys {
		dst = append(dst, key...)
	}
	return dst
}

func (d Domain) toJSON(v Value) (Value, bool) {
	switch v.Kind {
	case JSON:
		return v, true
	case Array:
		document, ok := arrayToJSON(v.Bytes, d.Elem)
		return Value{JSON, document}, ok
	case Set:
		document := []byte{'['}
		for i, member := range setMembers(v) {
			if i > 0 {
				document = append(document, ',')
			}
			document = appendQuoted(document, member)
		}
		return Value{JSON, append(document, ']')}, true
	case Text, Untyped, Bool, Number, Float, Float32:
		return Value{JSON, v.Bytes}, jsontext.Value(v.Bytes).IsValid()
	default:
		return v, false
	}
}
