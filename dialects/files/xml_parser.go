package files

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
)

// xmlParser steps through the elements of an XML text, within the limits.
type xmlParser struct {
	xmlTokens
	limiter *recordLimiter
	open    []xml.StartElement
}

// newXMLParser takes text that is already UTF-8, whatever it declares.
func newXMLParser(text io.Reader) *xmlParser {
	limiter := &recordLimiter{Reader: text}
	return &xmlParser{xmlTokens: xmlTokens{source: limiter}, limiter: limiter, open: make([]xml.StartElement, 0, maxDepth+1)}
}

// content reads to the end of the current element, or of the file if none is
// open. It passes on the text and the child elements, either of which may be
// declined with nil. Whatever child leaves unread of an element is skipped.
func (p *xmlParser) content(text func([]byte), child func(xml.StartElement) error) error {
	for depth := len(p.open); len(p.open) >= depth; {
		level := len(p.open)
		kind, err := p.next(p.open[:level+1][level].Attr[:0]) // Each level reuses its list of attributes.
		switch {
		case err != nil:
			return p.stopped(err)
		case kind == textToken && level == depth && text != nil:
			text(p.text)
		case kind == startToken && level == maxDepth:
			return errDepth
		case kind == startToken:
			if p.open = append(p.open, p.tag); level == depth && child != nil {
				err = child(p.tag)
			}
		case kind == endToken && (level == 0 || p.open[level-1].Name != p.tag.Name):
			return fmt.Errorf("invalid XML: unexpected </%s>", p.tag.Name.Local)
		case kind == endToken:
			p.open = p.open[:level-1]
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
		return fmt.Errorf("invalid XML: the file ends within <%s>", p.open[len(p.open)-1].Name.Local)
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
