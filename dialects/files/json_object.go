package files

import (
	"bytes"
	"errors"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/reconcile/reconcile/reconcile/value"
)

// jsonObject holds the members of one record after another.
type jsonObject struct {
	// members has a cell for each name, followed by one for its value.
	members value.Cells
	scratch []byte
}

// read takes the next value, which must be an object.
func (o *jsonObject) read(p *jsonParser) error {
	o.members = o.members[:0]
	token, err := p.ReadToken()
	if p.recordStart = p.InputOffset() - 1; err == nil && token.Kind() != '{' {
		return errors.New("a record must be a JSON object")
	}
	for n := 0; err == nil && p.PeekKind() != '}'; n++ {
		if n == maxColumns {
			return errColumns
		}
		if err = o.readCell(p); err == nil {
			err = o.readCell(p)
		}
	}
	if err == nil {
		_, err = p.ReadToken()
	}
	return err
}

func (o *jsonObject) readCell(p *jsonParser) error {
	text, err := p.ReadValue()
	if err != nil {
		return err
	}
	kind := value.Number
	switch text[0] {
	case 'n':
		kind, text = value.Null, nil
	case '"':
		if bytes.IndexByte(text, '\\') < 0 {
			kind, text = value.Text, text[1:len(text)-1]
		} else {
			o.scratch, err = jsontext.AppendUnquote(o.scratch[:0], text)
			kind, text = stringKind(o.scratch), o.scratch
		}
	case '{', '[':
		if len(text) >= 2*maxDepth && tooDeep(text) {
			return errDepth
		}
		o.scratch, err = jsontext.AppendFormat(o.scratch[:0], text, jsontext.PreserveRawStrings(true), jsontext.AllowDuplicateNames(true))
		kind, text = value.JSON, o.scratch
	case 't', 'f':
		kind = value.Bool
	}
	o.members = o.members.Append(kind, text)
	return err
}
