package jsonfile

import (
	"bytes"
	"errors"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/reconcile/reconcile/dialects/files/internal/codec"
	"github.com/reconcile/reconcile/reconcile/value"
)

// recordBuffer holds the members of the JSON object that was read last.
type recordBuffer struct {
	// members has a cell for each name, followed by one for its value.
	members value.Cells
	scratch []byte
}

// read replaces the members with those of the next value, which must be an object.
func (o *recordBuffer) read(p *parser) error {
	o.members = o.members[:0]
	token, err := p.ReadToken()
	p.recordStart = p.InputOffset() - 1
	if err == nil && token.Kind() != '{' {
		return errors.New("a record must be a JSON object")
	}
	for n := 0; err == nil && p.PeekKind() != '}'; n++ {
		if n == codec.MaxColumns {
			return codec.ErrColumns
		}
		err = o.readCell(p)
		if err == nil {
			err = o.readCell(p)
		}
	}
	if err == nil {
		_, err = p.ReadToken()
	}
	return err
}

func (o *recordBuffer) readCell(p *parser) error {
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
			kind, text = codec.StringKind(o.scratch), o.scratch
		}
	case '{', '[':
		if len(text) >= 2*codec.MaxDepth && tooDeep(text) {
			return codec.ErrDepth
		}
		o.scratch, err = jsontext.AppendFormat(o.scratch[:0], text,
			jsontext.PreserveRawStrings(true), jsontext.AllowDuplicateNames(true))
		kind, text = value.JSON, o.scratch
	case 't', 'f':
		kind = value.Bool
	}
	o.members = o.members.Append(kind, text)
	return err
}
