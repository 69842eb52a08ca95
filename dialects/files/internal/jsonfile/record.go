package jsonfile

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/reconcile/reconcile/dialects/files/internal/codec"
	"github.com/reconcile/reconcile/reconcile/value"
)

// record reads the next value, which must be an object. It passes each field's name to field, which reads its value.
// The name is valid until then.
func (p *parser) record(field func(name []byte) error) error {
	token, err := p.ReadToken()
	p.recordStart = p.InputOffset() - 1
	if err == nil && token.Kind() != '{' {
		return errors.New("a record must be a JSON object")
	}
	for err == nil && p.PeekKind() != '}' {
		var name []byte
		if name, err = p.ReadValue(); err == nil {
			err = field(p.unquote(name))
		}
	}
	if err == nil {
		_, err = p.ReadToken()
	}
	return err
}

// unquote returns the text of a string that the decoder has checked. It is valid until the parser is used again.
func (p *parser) unquote(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	p.scratch, _ = jsontext.AppendUnquote(p.scratch[:0], quoted)
	return p.scratch
}

// fieldValue reads the value of a field, as it is written.
func (p *parser) fieldValue() ([]byte, error) {
	text, err := p.ReadValue()
	if len(text) >= 2*codec.MaxDepth && tooDeep(text) {
		return nil, codec.ErrDepth
	}
	return text, err
}

// appendValue reads the value of a field, and appends it as a cell.
func (p *parser) appendValue(cells value.Cells) (value.Cells, error) {
	text, err := p.fieldValue()
	if err != nil {
		return cells, err
	}
	kind := value.Number
	switch text[0] {
	case 'n':
		kind, text = value.Null, nil
	case '"':
		text = p.unquote(text)
		kind = codec.StringKind(text)
	case '{', '[':
		p.scratch, err = jsontext.AppendFormat(p.scratch[:0], text,
			jsontext.PreserveRawStrings(true), jsontext.AllowDuplicateNames(true))
		kind, text = value.JSON, p.scratch
	case 't', 'f':
		kind = value.Bool
	}
	return cells.Append(kind, text), err
}

// fieldPositions has the columns of one record's fields, in the file's order.
type fieldPositions struct {
	positions []int
	// used marks those positions.
	used [codec.MaxColumns]bool
}

func (f *fieldPositions) reset() {
	for _, position := range f.positions {
		f.used[position] = false
	}
	f.positions = f.positions[:0]
}

// likely returns the column of the next field, if the record has its fields in the usual order.
func (f *fieldPositions) likely() int {
	if len(f.positions) == 0 {
		return 0
	}
	return f.positions[len(f.positions)-1] + 1
}

func (f *fieldPositions) add(position int, name []byte) error {
	if f.used[position] {
		return fmt.Errorf("a record repeats the field %q", name)
	}
	f.positions, f.used[position] = append(f.positions, position), true
	return nil
}
