package files

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/value"
)

type jsonReader struct {
	source *source
	// lines says that an object at the top is a record, never a wrapper around the records.
	lines bool
	// path leads to the array of records. It is empty if they are at the top.
	path    string
	columns fieldNames
}

func newJSONReader(src *source) reader      { return &jsonReader{source: src} }
func newJSONLinesReader(src *source) reader { return &jsonReader{source: src, lines: true} }

func (r *jsonReader) describe(ctx context.Context) (schema reconcile.Schema, err error) {
	if r.path = recordPath(r.source.Part); r.source.Part == "" && !r.lines {
		if r.path, err = r.findRecords(ctx); err != nil {
			return schema, err
		}
	}
	var lastUse []int64
	err = r.eachRecord(ctx, func(p *jsonParser) error {
		schema.Rows++
		position := -1
		return p.members(func(name []byte) (err error) {
			if position, err = r.columns.add(name, position+1); err != nil {
				return err
			}
			if position == len(lastUse) {
				lastUse = append(lastUse, 0)
			}
			if lastUse[position] == schema.Rows {
				return fmt.Errorf("a record repeats the field %q", name)
			}
			lastUse[position] = schema.Rows
			return p.skipField()
		})
	})
	schema.Columns, schema.Identity = untypedColumns(r.columns.names), r.path
	return schema, err
}

// findRecords looks in a file that is one object for its outermost array of objects.
func (r *jsonReader) findRecords(ctx context.Context) (string, error) {
	var found []string
	var empty string
	err := r.source.parseJSON(ctx, func(p *jsonParser) error {
		if p.PeekKind() != '{' {
			return nil
		}
		var outermost int
		err := p.walk("", func(path string) error {
			depth, objects, others := p.StackDepth(), false, false
			err := p.elements(func() error {
				isObject := p.PeekKind() == '{'
				objects, others = objects || isObject, others || !isObject
				return p.SkipValue()
			})
			switch {
			case objects && (found == nil || depth < outermost):
				found, outermost = []string{path}, depth
			case objects && depth == outermost && len(found) < maxColumns:
				found = append(found, path)
			case !objects && !others && empty == "":
				empty = path
			}
			return err
		})
		if err == nil && p.PeekKind() != 0 {
			found, empty = nil, "" // More follows, so these are JSON Lines.
		}
		return err
	})
	switch {
	case err != nil || len(found) == 0:
		return empty, err
	case len(found) > 1:
		return "", errManyPaths(r.source.Path, found)
	}
	return found[0], nil
}

// eachRecord calls read with the parser before each record.
func (r *jsonReader) eachRecord(ctx context.Context, read func(*jsonParser) error) error {
	var arrays []string
	found := r.path == ""
	err := r.source.parseJSON(ctx, func(p *jsonParser) error {
		record := func() error { return read(p) }
		return p.topLevel(func() error {
			switch {
			case r.path == "" && p.PeekKind() == '[':
				return p.elements(record)
			case r.path == "":
				return record()
			}
			return p.walk("", func(path string) error {
				if path == r.path {
					found = true
					return p.elements(record)
				}
				if len(arrays) < 10 && path != "" && !slices.Contains(arrays, path) {
					arrays = append(arrays, path)
				}
				return p.elements(p.SkipValue)
			})
		})
	})
	if err == nil && !found {
		return fmt.Errorf("there is no array at %q; the file has these: %q", r.path, arrays)
	}
	return err
}

func (r *jsonReader) scan(ctx context.Context, _ []int, emit emitFunc) error {
	record := make([]value.Value, len(r.columns.names))
	// The parser reuses its buffer, so a record's values are copied here.
	var held []byte
	return r.eachRecord(ctx, func(p *jsonParser) error {
		clear(record)
		held = held[:0]
		position := -1
		err := p.members(func(name []byte) error {
			var known bool
			if position, known = r.columns.find(name, position+1); !known {
				return errChanged
			}
			raw, err := p.ReadValue()
			if err != nil {
				return err
			}
			start := len(held)
			record[position].Kind, held, err = appendJSONCell(held, raw)
			record[position].Bytes = held[start:]
			return err
		})
		if err != nil {
			return err
		}
		return emit(record)
	})
}

func appendJSONCell(dst []byte, raw jsontext.Value) (value.Kind, []byte, error) {
	switch raw[0] {
	case 'n':
		return value.Null, dst, nil
	case 't', 'f':
		return value.Bool, append(dst, raw...), nil
	case '{', '[':
		dst, err := jsontext.AppendFormat(dst, raw, jsontext.PreserveRawStrings(true), jsontext.AllowDuplicateNames(true))
		return value.JSON, dst, err
	case '"':
		if bytes.IndexByte(raw, '\\') < 0 {
			return value.Text, append(dst, raw[1:len(raw)-1]...), nil
		}
		text, err := jsontext.AppendUnquote(dst, raw)
		return stringKind(text[len(dst):]), text, err
	}
	return value.Number, append(dst, raw...), nil
}
