package xmlfile

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/dialects/files/internal/codec"
	"github.com/reconcile/reconcile/dialects/files/internal/xmltext"
	"github.com/reconcile/reconcile/reconcile/value"
)

// outline sums up all the elements at one path in an XML file.
type outline struct {
	parent *outline
	// tag is the elements' name.
	tag   string
	count int64
	// repeats is set if one parent element has several of them. To detect that,
	// lastParent is the ordinal of the parent of the latest one.
	repeats    bool
	lastParent int64
	// fields are the columns that the elements have as records.
	fields codec.FieldNames
	// tags numbers the names of the child elements, and children holds their outlines in that order.
	tags     codec.FieldNames
	children []*outline
	// nested is set if the elements have attributes or child elements.
	nested bool
}

// collect reads the rest of an element into the outline. budget is how many more field names the whole document may
// have; each new one takes one from it.
func (o *outline) collect(p *xmltext.Parser, start xml.StartElement, budget *int) error {
	o.count++
	known := len(o.fields.Names)
	var err error
	field := -1
	note := func(name string) {
		if err == nil {
			field, err = o.fields.Add([]byte(name), field+1)
		}
	}
	for _, attr := range dataAttributes(start) {
		o.nested = true
		note(xmltext.UnescapeHex(attr.Name.Local))
	}
	tag := -1
	readErr := p.Content(func(text []byte) {
		if !value.IsBlank(text) {
			note(xmltext.UnescapeHex(o.tag))
		}
	}, func(start xml.StartElement) error {
		p.Limiter.NextRecord()
		o.nested = true
		note(fieldName(start))
		if err == nil {
			tag, err = o.tags.Add([]byte(start.Name.Local), tag+1)
		}
		if err != nil {
			return err
		}
		if tag == len(o.children) {
			o.children = append(o.children, &outline{parent: o, tag: o.tags.Names[tag]})
		}
		child := o.children[tag]
		child.repeats = child.repeats || child.lastParent == o.count && !isNamedField(start)
		child.lastParent = o.count
		return child.collect(p, start, budget)
	})
	*budget -= len(o.fields.Names) - known
	if *budget < 0 {
		return codec.ErrColumns
	}
	return cmp.Or(readErr, err)
}

// path returns the names from the document's root element down.
func (o *outline) path() []string {
	if o.parent == nil {
		return nil
	}
	return append(o.parent.path(), o.tag)
}

// isTable reports whether the elements repeat and have fields.
func (o *outline) isTable() bool { return o.repeats && o.nested }

func (o *outline) holdsTable() bool {
	return o.isTable() || slices.ContainsFunc(o.children, (*outline).holdsTable)
}

// isWrapper reports whether the elements hold only other elements that have fields.
func (o *outline) isWrapper() bool {
	isField := func(c *outline) bool { return !c.nested || c.tag == "field" }
	return len(o.children) > 0 && !slices.ContainsFunc(o.children, isField)
}

func (o *outline) filterChildren(test func(*outline) bool) []*outline {
	return slices.DeleteFunc(slices.Clone(o.children), func(c *outline) bool { return !test(c) })
}

// likelyRecords returns the outlines at or below o that could be the records: none if the file is empty, and several
// if the user has to choose.
func (o *outline) likelyRecords() []*outline {
	tables := o.filterChildren((*outline).isTable)
	if len(tables) > 0 {
		return tables
	}
	holders := o.filterChildren((*outline).holdsTable)
	switch {
	case len(o.children) == 1 && o.children[0].isWrapper():
		return o.children[0].likelyRecords()
	case len(o.children) == 1 && (o.children[0].nested || o.children[0].repeats):
		return o.children
	case len(holders) > 0:
		var records []*outline
		for _, holder := range holders {
			records = append(records, holder.likelyRecords()...)
		}
		return records
	case o.isWrapper():
		return o.children
	case len(o.children) == 0 || len(o.children) == 1 && len(o.children[0].fields.Names) == 0:
		return nil
	}
	return []*outline{o}
}

// findBySuffix returns the outlines at or below o whose dotted path ends in suffix.
func (o *outline) findBySuffix(suffix string) []*outline {
	if strings.HasSuffix("."+strings.Join(o.path(), "."), "."+suffix) {
		return []*outline{o}
	}
	var found []*outline
	for _, child := range o.children {
		found = append(found, child.findBySuffix(suffix)...)
	}
	return found
}

// records returns the outline of a document's records, or nil if it has none.
func (o *outline) records(file *codec.Source) (*outline, error) {
	var found []*outline
	switch {
	case len(o.children) == 0:
		return nil, errors.New("invalid XML: there is no element")
	case len(o.children) > 1 || o.children[0].repeats:
		return nil, errors.New("invalid XML: there is more than one root element")
	case file.Part == "":
		found = o.children[0].likelyRecords()
	default:
		found = o.findBySuffix(codec.RecordPath(file.Part))
		if found == nil {
			return nil, fmt.Errorf("there is no element at %q", file.Part)
		}
	}
	if len(found) > 1 {
		var paths []string
		for _, records := range found {
			paths = append(paths, strings.Join(records.path(), "/"))
		}
		return nil, codec.ManyPathsError(file.Path, paths)
	}
	if len(found) == 0 {
		return nil, nil
	}
	return found[0], nil
}
