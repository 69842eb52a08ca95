package files

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile/value"
)

// outline sums up all the elements at one path in an XML file.
type outline struct {
	parent *outline
	// tag is the elements' name.
	tag   string
	count int64
	// repeats is set if one parent has several of them, and lastParent numbers the parent of the latest.
	repeats    bool
	lastParent int64
	// fields are the columns that the elements have as records.
	fields   fieldNames
	tags     fieldNames
	children []*outline
	// nested is set if they have attributes or child elements.
	nested bool
}

// survey reads the rest of an element into the outline. It spends one of budget on each new name.
func (o *outline) survey(p *xmlParser, start xml.StartElement, budget *int) error {
	o.count++
	known := len(o.fields.names)
	var err error
	field := -1
	note := func(name string) {
		if err == nil {
			field, err = o.fields.add([]byte(name), field+1)
		}
	}
	for _, attr := range dataAttributes(start) {
		o.nested = true
		note(unescapeHex(attr.Name.Local))
	}
	tag := -1
	readErr := p.content(func(text []byte) {
		if !value.IsBlank(text) {
			note(unescapeHex(o.tag))
		}
	}, func(start xml.StartElement) error {
		p.limiter.nextRecord()
		o.nested = true
		if note(fieldName(start)); err == nil {
			tag, err = o.tags.add([]byte(start.Name.Local), tag+1)
		}
		if err != nil {
			return err
		}
		if tag == len(o.children) {
			o.children = append(o.children, &outline{parent: o, tag: o.tags.names[tag]})
		}
		child := o.children[tag]
		child.repeats = child.repeats || child.lastParent == o.count && !isNamedField(start)
		child.lastParent = o.count
		return child.survey(p, start, budget)
	})
	if *budget -= len(o.fields.names) - known; *budget < 0 {
		return errColumns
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

// wraps reports whether the elements hold only other elements with fields.
func (o *outline) wraps() bool {
	return len(o.children) > 0 && !slices.ContainsFunc(o.children, func(c *outline) bool { return !c.nested || c.tag == "field" })
}

func (o *outline) childrenThat(test func(*outline) bool) []*outline {
	return slices.DeleteFunc(slices.Clone(o.children), func(c *outline) bool { return !test(c) })
}

// likelyRecords returns the elements at or below o that could be the records: none for an empty file, one if it is obvious.
func (o *outline) likelyRecords() []*outline {
	if tables := o.childrenThat((*outline).isTable); len(tables) > 0 {
		return tables
	}
	holders := o.childrenThat((*outline).holdsTable)
	switch {
	case len(o.children) == 1 && o.children[0].wraps():
		return o.children[0].likelyRecords()
	case len(o.children) == 1 && (o.children[0].nested || o.children[0].repeats):
		return o.children
	case len(holders) > 0:
		var records []*outline
		for _, holder := range holders {
			records = append(records, holder.likelyRecords()...)
		}
		return records
	case o.wraps():
		return o.children
	case len(o.children) == 0 || len(o.children) == 1 && len(o.children[0].fields.names) == 0:
		return nil
	}
	return []*outline{o}
}

// named returns the elements at or below o whose path ends as the given one does.
func (o *outline) named(suffix string) []*outline {
	if strings.HasSuffix("."+strings.Join(o.path(), "."), "."+suffix) {
		return []*outline{o}
	}
	var found []*outline
	for _, child := range o.children {
		found = append(found, child.named(suffix)...)
	}
	return found
}

// records returns the outline of a document's records, or nil if it has none.
func (o *outline) records(file *source) (*outline, error) {
	var found []*outline
	switch {
	case len(o.children) == 0:
		return nil, errors.New("invalid XML: there is no element")
	case len(o.children) > 1 || o.children[0].repeats:
		return nil, errors.New("invalid XML: there is more than one root element")
	case file.Part == "":
		found = o.children[0].likelyRecords()
	default:
		if found = o.named(recordPath(file.Part)); found == nil {
			return nil, fmt.Errorf("there is no element at %q", file.Part)
		}
	}
	if len(found) > 1 {
		var paths []string
		for _, records := range found {
			paths = append(paths, strings.Join(records.path(), "/"))
		}
		return nil, errManyPaths(file.Path, paths)
	}
	if len(found) == 0 {
		return nil, nil
	}
	return found[0], nil
}
