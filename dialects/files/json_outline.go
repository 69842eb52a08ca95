package files

import (
	"context"
	"errors"
	"strings"
)

var errNoRecords = errors.New(`the file is one object of objects or lists, which could be records or columns: ` +
	`save an array of objects, as pandas does with orient="records", or name the file .jsonl if it is one record`)

// jsonOutline is what a file that is one object shows of where its records are.
type jsonOutline struct {
	// tables are the paths of the outermost arrays of objects, which lie at depth.
	tables []string
	depth  int
	// empty is the path of the first array with nothing in it.
	empty string
	// members counts those of the object itself, and nested those of them that are objects or arrays.
	members, nested int
}

func (o *jsonOutline) survey(p *jsonParser) error {
	return p.members(func(name string) error {
		if o.members++; p.PeekKind() == '{' || p.PeekKind() == '[' {
			o.nested++
		}
		return p.walk(recordPath(name), func(path string) error { return o.surveyArray(p, path) })
	})
}

func (o *jsonOutline) surveyArray(p *jsonParser, path string) error {
	depth, objects, others := p.StackDepth(), false, false
	err := p.elements(func() error {
		isObject := p.PeekKind() == '{'
		objects, others = objects || isObject, others || !isObject
		return p.SkipValue()
	})
	switch {
	case objects && (o.tables == nil || depth < o.depth):
		o.tables, o.depth = []string{path}, depth
	case objects && depth == o.depth && len(o.tables) < maxColumns:
		o.tables = append(o.tables, path)
	case !objects && !others && o.empty == "":
		o.empty = path
	}
	return err
}

// findRecords returns the path of the records: empty unless the file is one object around an array of them.
func (r *jsonReader) findRecords(ctx context.Context) (string, error) {
	var o jsonOutline
	err := r.source.parseJSON(ctx, func(p *jsonParser) error {
		if p.PeekKind() != '{' {
			return nil
		}
		err := o.survey(p)
		if err == nil && p.PeekKind() != 0 {
			o = jsonOutline{} // More follows, so these are JSON Lines.
		}
		return err
	})
	switch {
	case err != nil:
		return "", err
	case len(o.tables) > 1:
		return "", errManyPaths(r.source.Path, o.tables)
	case len(o.tables) == 1:
		return o.tables[0], nil
	case o.members == 0 || o.nested < o.members:
	case o.empty == "" || o.members > 1 && strings.Contains(o.empty, "."): // That may be one record's empty list.
		return "", errNoRecords
	}
	return o.empty, nil
}
