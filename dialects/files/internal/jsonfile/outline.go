package jsonfile

import (
	"context"
	"errors"
	"strings"

	"github.com/reconcile/reconcile/dialects/files/internal/codec"
)

var errNoRecords = errors.New(`the file is one object of objects or lists, which could be records or columns: ` +
	`save an array of objects, as pandas does with orient="records", or name the file .jsonl if it is one record`)

// outline sums up a file that is one JSON object, in order to find the array of records within it.
type outline struct {
	// tables are the paths of the outermost arrays of objects, which lie at depth.
	tables []string
	depth  int
	// empty is the path of the first array with nothing in it.
	empty string
	// members counts the members of the top object, and nested those of them that are objects or arrays.
	members, nested int
}

func (o *outline) collect(p *parser) error {
	return p.members(func(name string) error {
		o.members++
		if p.PeekKind() == '{' || p.PeekKind() == '[' {
			o.nested++
		}
		return p.walk(codec.RecordPath(name), func(path string) error { return o.collectArray(p, path) })
	})
}

func (o *outline) collectArray(p *parser, path string) error {
	depth, objects, others := p.StackDepth(), false, false
	err := p.elements(func() error {
		isObject := p.PeekKind() == '{'
		objects, others = objects || isObject, others || !isObject
		return p.SkipValue()
	})
	switch {
	case objects && (o.tables == nil || depth < o.depth):
		o.tables, o.depth = []string{path}, depth
	case objects && depth == o.depth && len(o.tables) < codec.MaxColumns:
		o.tables = append(o.tables, path)
	case !objects && !others && o.empty == "":
		o.empty = path
	}
	return err
}

// findRecords returns the path of the records: empty unless the file is one object around an array of them.
func (r *reader) findRecords(ctx context.Context) (string, error) {
	var o outline
	err := parseFile(ctx, r.source, func(p *parser) error {
		if p.PeekKind() != '{' {
			return nil
		}
		err := o.collect(p)
		if err == nil && p.PeekKind() != 0 {
			o = outline{} // More follows, so these are JSON Lines.
		}
		return err
	})
	switch {
	case err != nil:
		return "", err
	case len(o.tables) > 1:
		return "", codec.ManyPathsError(r.source.Path, o.tables)
	case len(o.tables) == 1:
		return o.tables[0], nil
	case o.members == 0 || o.nested < o.members:
	case o.empty == "" || o.members > 1 && strings.Contains(o.empty, "."):
		// An empty array inside one of several members may be a field of a record, and not an empty table.
		return "", errNoRecords
	}
	return o.empty, nil
}
