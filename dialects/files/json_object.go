package files

import (
	"bytes"
	"errors"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/reconcile/reconcile/reconcile/value"
)

type jsonMember struct {
	name  []byte
	value value.Value
}

// jsonObject holds the members of one record after another.
type jsonObject struct {
	members []jsonMember
	// held has the bytes of the names and values.
	held []byte
}

// read takes the next value, which must be an object.
func (o *jsonObject) read(p *jsonParser) error {
	o.members, o.held = o.members[:0], o.held[:0]
	token, err := p.ReadToken()
	if p.recordStart = p.InputOffset() - 1; err == nil && token.Kind() != '{' {
		return errors.New("a record must be a JSON object")
	}
	for err == nil && p.PeekKind() != '}' {
		if len(o.members) == maxColumns {
			return errColumns
		}
		var name, v value.Value
		if name, err = o.readValue(p); err == nil {
			v, err = o.readValue(p)
		}
		o.members = append(o.members, jsonMember{name.Bytes, v})
	}
	if err == nil {
		_, err = p.ReadToken()
	}
	return err
}

func (o *jsonObject) readValue(p *jsonParser) (v value.Value, err error) {
	text, err := p.ReadValue()
	if err != nil {
		return v, err
	}
	start := len(o.held)
	switch text[0] {
	case 'n':
	case '"':
		if bytes.IndexByte(text, '\\') < 0 {
			o.held = append(o.held, text[1:len(text)-1]...)
		} else {
			o.held, err = jsontext.AppendUnquote(o.held, text)
		}
		v.Kind = stringKind(o.held[start:])
	case '{', '[':
		if len(text) >= 2*maxDepth && tooDeep(text) {
			return v, errDepth
		}
		v.Kind = value.JSON
		o.held, err = jsontext.AppendFormat(o.held, text, jsontext.PreserveRawStrings(true), jsontext.AllowDuplicateNames(true))
	case 't', 'f':
		v.Kind, o.held = value.Bool, append(o.held, text...)
	default:
		v.Kind, o.held = value.Number, append(o.held, text...)
	}
	v.Bytes = o.held[start:]
	return v, err
}
