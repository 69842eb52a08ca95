package files

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
)

// xmlParser steps through the elements of an XML text, within the limits.
type xmlParser struct {
	decoder *xml.Decoder
	limiter *recordLimiter
	open    []xml.Name
}

// newXMLParser takes text that is already UTF-8, whatever it declares.
func newXMLParser(text io.Reader) *xmlParser {
	p := &xmlParser{limiter: &recordLimiter{Reader: text}}
	p.decoder = xml.NewDecoder(p.limiter)
	p.decoder.CharsetReader = func(_ string, text io.Reader) (io.Reader, error) { return text, nil }
	return p
}

// content reads to the end of the current element, or of the file if none is
// open. It passes on the text and the child elements, either of which may be
// declined with nil. Whatever child leaves unread of an element is skipped.
func (p *xmlParser) content(text func([]byte), child func(xml.StartElement) error) error {
	for depth := len(p.open); len(p.open) >= depth; {
		own := len(p.open) == depth
		token, err := p.decoder.RawToken()
		switch token := token.(type) {
		case xml.CharData:
			if own && text != nil {
				text(token)
			}
		case xml.StartElement:
			if p.open = append(p.open, token.Name); len(p.open) > maxDepth {
				return errDepth
			}
			if own && child != nil {
				err = child(token)
			}
		case xml.EndElement:
			last := len(p.open) - 1
			if last < 0 || p.open[last] != token.Name {
				return fmt.Errorf("invalid XML: unexpected </%s>", token.Name.Local)
			}
			p.open = p.open[:last]
		case nil:
			return p.stopped(err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// stopped explains why there is no next token. The end of a whole file is no error.
func (p *xmlParser) stopped(err error) error {
	if syntax, is := errors.AsType[*xml.SyntaxError](err); is {
		return errors.New("invalid XML: " + syntax.Msg)
	}
	switch {
	case !errors.Is(err, io.EOF):
		return err
	case len(p.open) > 0:
		return fmt.Errorf("invalid XML: the file ends within <%s>", p.open[len(p.open)-1].Local)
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

func (p *xmlParser) line() int {
	line, _ := p.decoder.InputPos()
	return line
}

func attribute(start xml.StartElement, name string) string {
	for _, attr := range start.Attr {
		if attr.Name.Local == name {
			return attr.Value
		}
	}
	return ""
}
