package files

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// jsonParser steps through the structure of a JSON file, within the limits.
type jsonParser struct {
	*jsontext.Decoder
	limiter *recordLimiter
	// recordStart is the offset of the latest record.
	recordStart int64
}

// parseJSON runs parse on the file, and adds the line to its error.
func (s *source) parseJSON(ctx context.Context, parse func(*jsonParser) error) error {
	text, err := s.openText(ctx)
	if err != nil {
		return err
	}
	defer text.Close()
	p := &jsonParser{limiter: &recordLimiter{Reader: text}}
	p.Decoder = jsontext.NewDecoder(p.limiter, jsontext.AllowDuplicateNames(true))
	if err = parse(p); err == nil {
		return nil
	}
	offset := p.recordStart
	if syntax, is := errors.AsType[*jsontext.SyntacticError](err); is {
		offset, err = syntax.ByteOffset, syntaxError("JSON", syntax.Err.Error())
	}
	switch {
	case errors.Is(err, errEncoding):
		offset, err = p.InputOffset()+int64(len(p.UnreadBuffer())), errEncoding
	case errors.Is(err, errRecordSize):
		offset, err = p.InputOffset()+1, errRecordSize
	case tooDeep(p.UnreadBuffer()):
		err = errDepth
	}
	return atLine(s.lineAt(ctx, offset), err)
}

// lineAt reads the text again to find the line of an offset, which spares every good file the counting.
func (s *source) lineAt(ctx context.Context, offset int64) int {
	var lines lineCounter
	if text, err := s.openText(ctx); err == nil {
		defer text.Close()
		_, _ = io.CopyN(&lines, text, offset) // The first failure is the one to report.
	}
	return int(lines) + 1
}

type lineCounter int

func (c *lineCounter) Write(text []byte) (int, error) {
	*c += lineCounter(bytes.Count(text, []byte("\n")))
	return len(text), nil
}

// topLevel calls read before each value that is not within another.
func (p *jsonParser) topLevel(read func() error) error {
	for p.PeekKind() != 0 {
		if err := read(); err != nil {
			return err
		}
		p.limiter.nextRecord()
	}
	if _, err := p.ReadToken(); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// elements reads an array, and calls read before each of its values.
func (p *jsonParser) elements(read func() error) error {
	_, err := p.ReadToken()
	for err == nil && p.PeekKind() != ']' {
		err = read()
		p.limiter.nextRecord()
	}
	if err == nil {
		_, err = p.ReadToken()
	}
	return err
}

// walk reads a value, and leaves to readArray each array that is reached through objects alone.
func (p *jsonParser) walk(path string, readArray func(path string) error) error {
	p.limiter.nextRecord()
	switch kind := p.PeekKind(); {
	case p.StackDepth() > maxDepth:
		return errDepth
	case len(path) > bufferSize:
		return p.SkipValue() // Nobody could type such a path.
	case kind == '[':
		return readArray(path)
	case kind != '{':
		return p.SkipValue()
	}
	return p.members(func(name string) error { return p.walk(recordPath(path+"."+name), readArray) })
}

// members reads an object, and calls read before each of its values.
func (p *jsonParser) members(read func(name string) error) error {
	_, err := p.ReadToken()
	for err == nil {
		var name jsontext.Token
		if name, err = p.ReadToken(); err != nil || name.Kind() == '}' {
			break
		}
		err = read(name.String())
	}
	return err
}

// tooDeep reports whether the value at the start of text passes the limit on nesting.
func tooDeep(text []byte) bool {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(bytes.TrimLeft(text, ":, \t\r\n")), jsontext.AllowDuplicateNames(true))
	for decoder.StackDepth() <= maxDepth {
		if _, err := decoder.ReadToken(); err != nil || decoder.StackDepth() == 0 {
			return false
		}
	}
	return true
}
