package xmltext

import (
	"encoding/xml"
	"errors"
	"io"

	"github.com/reconcile/reconcile/dialects/files/internal/codec"
)

// Parser steps through the elements of an XML text, within the limits on nesting and record size.
type Parser struct {
	*xml.Decoder
	Limiter *codec.RecordLimiter
	// open names the elements that have started and not ended.
	open []string
}

// NewParser returns a parser for text that is already UTF-8, whatever encoding it declares.
func NewParser(text io.Reader) *Parser {
	limiter := &codec.RecordLimiter{Reader: text}
	decoder := xml.NewDecoder(limiter)
	decoder.CharsetReader = func(_ string, text io.Reader) (io.Reader, error) { return text, nil }
	return &Parser{Decoder: decoder, Limiter: limiter}
}

// Line returns the number of the line that the parser has reached.
func (p *Parser) Line() int {
	line, _ := p.InputPos()
	return line
}

// Parent returns the name of the element that contains the current one. There must be one.
func (p *Parser) Parent() string { return p.open[len(p.open)-2] }

// Content reads to the end of the current element, or of the file if none is open. It calls text for each run of
// text directly within the element, and child at the start of each child element. Either may be nil. Whatever child
// leaves unread of its element is skipped.
func (p *Parser) Content(text func([]byte), child func(xml.StartElement) error) error {
	for depth := len(p.open); len(p.open) >= depth; {
		level := len(p.open)
		token, err := p.Token()
		switch token := token.(type) {
		case xml.CharData:
			if level == depth && text != nil {
				text(token)
			}
		case xml.StartElement:
			p.open = append(p.open, token.Name.Local)
			if level == codec.MaxDepth {
				return codec.ErrDepth
			}
			if level == depth && child != nil {
				err = child(token)
			}
		case xml.EndElement:
			p.open = p.open[:level-1]
		case nil:
			if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
				return codec.SyntaxError("XML", syntax.Msg)
			}
			if errors.Is(err, io.EOF) { // The decoder reports an end within an element as a syntax error instead.
				return nil
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Each calls read at the start of every element that a path of names leads to from the current one. Each such
// element counts as a new record for the limit on size.
func (p *Parser) Each(path []string, read func(xml.StartElement) error) error {
	return p.Content(nil, func(start xml.StartElement) error {
		p.Limiter.NextRecord()
		switch {
		case start.Name.Local != path[0]:
			return nil
		case len(path) > 1:
			return p.Each(path[1:], read)
		}
		return read(start)
	})
}

// AppendText reads the rest of the current element, and appends the text that is directly within it.
func (p *Parser) AppendText(dst []byte) ([]byte, error) {
	err := p.Content(func(text []byte) { dst = append(dst, text...) }, nil)
	return dst, err
}

// Attribute returns the value of an element's attribute in any namespace, or "" if it has none of that name.
func Attribute(start xml.StartElement, name string) string {
	for _, attr := range start.Attr {
		if attr.Name.Local == name {
			return attr.Value
		}
	}
	return ""
}

// FieldCost is roughly the memory that an element takes apart from its text, when it is kept. Callers count it
// toward the size of a record, so that a million empty elements are refused too.
const FieldCost = 64
