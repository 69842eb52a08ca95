package files

import (
	"encoding/xml"
	"errors"
	"io"
)

// xmlParser steps through the elements of an XML text, within the limits.
type xmlParser struct {
	*xml.Decoder
	limiter *recordLimiter
	// open names the elements that have started and not ended.
	open []string
}

// newXMLParser takes text that is already UTF-8, whatever it declares.
func newXMLParser(text io.Reader) *xmlParser {
	limiter := &recordLimiter{Reader: text}
	decoder := xml.NewDecoder(limiter)
	decoder.CharsetReader = func(_ string, text io.Reader) (io.Reader, error) { return text, nil }
	return &xmlParser{Decoder: decoder, limiter: limiter}
}

func (p *xmlParser) line() int {
	line, _ := p.InputPos()
	return line
}

// content reads to the end of the current element, or of the file if none is
// open. It passes on the text and the child elements, either of which may be
// declined with nil. Whatever child leaves unread of an element is skipped.
func (p *xmlParser) content(text func([]byte), child func(xml.StartElement) error) error {
	for depth := len(p.open); len(p.open) >= depth; {
		level := len(p.open)
		token, err := p.Token()
		switch token := token.(type) {
		case xml.CharData:
			if level == depth && text != nil {
				text(token)
			}
		case xml.StartElement:
			if p.open = append(p.open, token.Name.Local); level == maxDepth {
				return errDepth
			}
			if level == depth && child != nil {
				err = child(token)
			}
		case xml.EndElement:
			p.open = p.open[:level-1]
		case nil:
			if syntax, is := errors.AsType[*xml.SyntaxError](err); is {
				return syntaxError("XML", syntax.Msg)
			}
			if errors.Is(err, io.EOF) { // Within an element, that is a syntax error.
				return nil
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// each calls read for every element at a path of names below the current one.
// Each starts a new record for the limit on size.
func (p *xmlParser) each(path []string, read func(xml.StartElement) error) error {
	return p.content(nil, func(start xml.StartElement) error {
		p.limiter.nextRecord()
		switch {
		case start.Name.Local != path[0]:
			return nil
		case len(path) > 1:
			return p.each(path[1:], read)
		}
		return read(start)
	})
}

// appendText reads the rest of the current element, and appends its own text.
func (p *xmlParser) appendText(dst []byte) ([]byte, error) {
	err := p.content(func(text []byte) { dst = append(dst, text...) }, nil)
	return dst, err
}

func attribute(start xml.StartElement, name string) string {
	for _, attr := range start.Attr {
		if attr.Name.Local == name {
			return attr.Value
		}
	}
	return ""
}
