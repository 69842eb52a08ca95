package files

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/reconcile/reconcile/reconcile/value"
)

type jsonMember struct {
	name  []byte
	value value.Value
}

// jsonObject cuts a record into its members. The decoder has checked the text,
// and is much slower when asked for the members one by one.
type jsonObject struct {
	members []jsonMember
	// respelt holds the names and values that cannot point into the text.
	respelt []byte
}

// split takes a valid JSON object.
func (o *jsonObject) split(text []byte) (err error) {
	o.members, o.respelt = o.members[:0], o.respelt[:0]
	escapes := bytes.IndexByte(text, '\\') >= 0
	for at := skipFiller(text, 1); text[at] != '}' && err == nil; at = skipFiller(text, at) {
		if len(o.members) == maxColumns {
			return errColumns
		}
		o.members = append(o.members, jsonMember{})
		member, nameEnd := &o.members[len(o.members)-1], stringEnd(text, at)
		if member.name = text[at+1 : nameEnd-1]; escapes {
			member.name = o.unquote(text[at:nameEnd])
		}
		v, start := &member.value, skipFiller(text, nameEnd)
		v.Kind = value.Number
		switch text[start] {
		case '"':
			at = stringEnd(text, start)
			if v.Kind, v.Bytes = value.Text, text[start+1:at-1]; escapes {
				v.Bytes = o.unquote(text[start:at])
				v.Kind = stringKind(v.Bytes)
			}
		case '{', '[':
			kept := len(o.respelt)
			at = nestedEnd(text, start)
			o.respelt, err = jsontext.AppendFormat(o.respelt, text[start:at], jsontext.PreserveRawStrings(true), jsontext.AllowDuplicateNames(true))
			v.Kind, v.Bytes = value.JSON, o.respelt[kept:]
		case 'n':
			v.Kind, at = value.Null, start+len("null")
		case 't', 'f':
			v.Kind = value.Bool
			fallthrough
		default:
			for at = start; !isFiller[text[at]] && text[at] != '}'; {
				at++
			}
			v.Bytes = text[start:at]
		}
	}
	return err
}

func (o *jsonObject) unquote(quoted []byte) []byte {
	kept := len(o.respelt)
	o.respelt, _ = jsontext.AppendUnquote(o.respelt, quoted) // The decoder has checked it.
	return o.respelt[kept:]
}

// isFiller marks what stands between names and values.
var isFiller = [256]bool{' ': true, '\t': true, '\r': true, '\n': true, ',': true, ':': true}

func skipFiller(text []byte, at int) int {
	for isFiller[text[at]] {
		at++
	}
	return at
}

// stringEnd returns the position after the string that opens at start.
func stringEnd(text []byte, start int) int {
	for end := start + 1; ; {
		end += bytes.IndexByte(text[end:], '"') + 1
		backslashes := 0
		for text[end-2-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return end
		}
	}
}

// nestedEnd returns the position after the object or array that opens at start.
func nestedEnd(text []byte, start int) int {
	for at, depth := start, 0; ; at++ {
		switch text[at] {
		case '"':
			at = stringEnd(text, at) - 1
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				return at + 1
			}
		}
	}
}
