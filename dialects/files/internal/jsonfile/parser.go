package jsonfile

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/reconcile/reconcile/dialects/files/internal/codec"
)

// parser steps through the structure of a JSON file, within the limits on nesting and record size.
type parser struct {
	*jsontext.Decoder
	limiter *codec.RecordLimiter
	// recordStart is the offset of the latest record.
	recordStart int64
	scratch     []byte
}

// parseFile runs parse on the file, and adds the line number to its error.
func parseFile(ctx context.Context, s *codec.Source, parse func(*parser) error) error {
	text, err := s.OpenText(ctx)
	if err != nil {
		return err
	}
	defer text.Close()
	p := &parser{limiter: &codec.RecordLimiter{Reader: text}}
	p.Decoder = jsontext.NewDecoder(p.limiter, jsontext.AllowDuplicateNames(true))
	err = parse(p)
	if err == nil {
		return nil
	}
	offset := p.recordStart
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset, err = syntax.ByteOffset, codec.SyntaxError("JSON", syntax.Err.Error())
	}
	switch {
	case errors.Is(err, codec.ErrEncoding):
		offset, err = p.InputOffset()+int64(len(p.UnreadBuffer())), codec.ErrEncoding
	case errors.Is(err, codec.ErrRecordSize):
		offset, err = p.InputOffset()+1, codec.ErrRecordSize
	case tooDeep(p.UnreadBuffer()):
		err = codec.ErrDepth
	}
	return codec.AtLine(lineAt(ctx, s, offset), err)
}

// lineAt reads the text again to find the line of an offset, so that lines need not be counted in a valid file.
func lineAt(ctx context.Context, s *codec.Source, offset int64) int {
	var lines lineCounter
	text, err := s.OpenText(ctx)
	if err == nil {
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
func (p *parser) topLevel(read func() error) error {
	for p.PeekKind() != 0 {
		if err := read(); err != nil {
			return err
		}
		p.limiter.NextRecord()
	}
	_, err := p.ReadToken()
	if !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// elements reads an array, and calls read before each of its values.
func (p *parser) elements(read func() error) error {
	_, err := p.ReadToken()
	for err == nil && p.PeekKind() != ']' {
		err = read()
		p.limiter.NextRecord()
	}
	if err == nil {
		_, err = p.ReadToken()
	}
	return err
}

// walk reads a value that lies at path. It descends through objects, calls readArray to read each array that it
// meets, and skips everything else.
func (p *parser) walk(path string, readArray func(path string) error) error {
	p.limiter.NextRecord()
	kind := p.PeekKind()
	switch {
	case p.StackDepth() > codec.MaxDepth:
		return codec.ErrDepth
	case len(path) > codec.BufferSize:
		return p.SkipValue() // Nobody could type such a path.
	case kind == '[':
		return readArray(path)
	case kind != '{':
		return p.SkipValue()
	}
	return p.members(func(name string) error { return p.walk(codec.RecordPath(path+"."+name), readArray) })
}

// members reads an object, and calls read before each of its values.
func (p *parser) members(read func(name string) error) error {
	_, err := p.ReadToken()
	for err == nil {
		var name jsontext.Token
		name, err = p.ReadToken()
		if err != nil || name.Kind() == '}' {
			break
		}
		err = read(name.String())
	}
	return err
}

// tooDeep reports whether the value at the start of text passes the limit on nesting.
func tooDeep(text []byte) bool {
	text = bytes.TrimLeft(text, ":, \t\r\n")
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true))
	for decoder.StackDepth() <= codec.MaxDepth {
		_, err := decoder.ReadToken()
		if err != nil || decoder.StackDepth() == 0 {
			return false
		}
	}
	return true
}
