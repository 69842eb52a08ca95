package value

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// arrayToJSON converts a PostgreSQL array literal to JSON. It reports false for one whose lower bound is not 1,
// which JSON cannot express.
func arrayToJSON(literal []byte, elem Kind) ([]byte, bool) {
	if !bytes.HasPrefix(literal, []byte("{")) {
		return nil, false
	}
	var document []byte
	for len(literal) > 0 {
		size := 1
		switch literal[0] {
		case '{':
			document = append(document, '[')
		case '}':
			document = append(document, ']')
		case ',':
			document = append(document, ',')
		case '"':
			var text []byte
			for ; size < len(literal) && literal[size] != '"'; size++ {
				if literal[size] == '\\' && size+1 < len(literal) {
					size++
				}
				text = append(text, literal[size])
			}
			size = min(size+1, len(literal))
			document = appendQuoted(document, text)
		default:
			size = bytes.IndexAny(literal, ",}")
			if size < 0 {
				return nil, false
			}
			document = appendElement(document, literal[:size], elem)
		}
		literal = literal[size:]
	}
	return document, jsontext.Value(document).IsValid()
}

func appendElement(document, text []byte, elem Kind) []byte {
	v := Value{Text, text}
	if string(text) == "NULL" {
		v = Value{}
	} else if elem == Bool || elem.Numeric() {
		if typed, ok := (Domain{Kind: elem}).Convert(v); ok {
			v = typed
		}
	}
	return AppendJSON(document, v)
}

var arrayEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// toArray converts a value to an Array. It accepts an array literal, a JSON array of scalars or of such arrays, or a
// Set.
func (d Domain) toArray(v Value) (Value, bool) {
	if v.Kind.Textual() && (bytes.HasPrefix(v.Bytes, []byte("{")) || !jsontext.Value(v.Bytes).IsValid()) {
		return Value{Array, v.Bytes}, bytes.HasSuffix(v.Bytes, []byte("}"))
	}
	document, ok := d.toJSON(v)
	if !ok || jsontext.Value(document.Bytes).Kind() != '[' {
		return v, false
	}
	var literal []byte
	decoder := jsontext.NewDecoder(bytes.NewBuffer(document.Bytes))
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return Value{Array, literal}, errors.Is(err, io.EOF)
		}
		kind := token.Kind()
		if len(literal) > 0 && literal[len(literal)-1] != '{' && kind != ']' {
			literal = append(literal, ',')
		}
		switch kind {
		case '{':
			return v, false
		case '[':
			literal = append(literal, '{')
		case ']':
			literal = append(literal, '}')
		case 'n':
			literal = append(literal, "NULL"...)
		case '"':
			literal = append(literal, `"`+arrayEscapes.Replace(token.String())+`"`...)
		default:
			literal = append(literal, token.String()...)
		}
	}
}

func setMembers(v Value) [][]byte {
	if len(v.Bytes) == 0 {
		return nil
	}
	return bytes.Split(v.Bytes, []byte(","))
}

func appendSetKey(dst []byte, v Value) []byte {
	members := setMembers(v)
	for i, member := range members {
		members[i] = appendBytesKey(nil, tagText, member)
	}
	return append(appendSorted(append(dst, tagSet), members), 0)
}

func toSet(v Value) (Value, bool) {
	if v.Kind.Textual() {
		return Value{Set, v.Bytes}, true
	}
	document, ok := Domain{Elem: Text}.toJSON(v)
	var members []string
	if !ok || json.Unmarshal(document.Bytes, &members) != nil || members == nil {
		return v, false
	}
	for _, member := range members {
		if member == "" || strings.Contains(member, ",") {
			return v, false
		}
	}
	return Of(Set, strings.Join(members, ",")), true
}
