package structure

import (
	"fmt"
	"strings"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/naming"
)

// parents has the tables whose structure was read, so that a foreign key can tell which pair it refers to.
type parents map[parentKey]*table

type parentKey struct {
	catalogue    dataset.Catalogue
	n            int
	schema, name string
}

func newParents(pairs []*Pair) parents {
	all := parents{}
	for _, p := range pairs {
		for _, t := range p.tables {
			if p.Err == nil && t.Name != "" {
				all[parentKey{t.catalogue, t.n, t.Schema, t.Name}] = t
			}
		}
	}
	return all
}

func (t *table) foreignKeyRules(parents parents) (rules []rule) {
	for _, key := range t.ForeignKeys {
		r := rule{kind: drift.ForeignKey}
		parent, referred := t.parentForms(key, parents[parentKey{t.catalogue, t.n, key.ParentSchema, key.Parent}])
		for k, name := range key.Columns {
			parsed, columns := t.parse(nameTokens(name))
			r.columns, referred[k] = append(r.columns, columns...), parsed.String()+referred[k]
		}
		r.subject = fmt.Sprint(sortedSet(r.columns))
		r.needs = []string{fmt.Sprintf("foreign key %q %q %q %q %t %s",
			parent, sortedSet(referred), key.OnDelete, key.OnUpdate, key.NotValid, t.optionsForm(key.Options))}
		r.text = phrase(
			"FOREIGN KEY ("+strings.Join(key.Columns, ", ")+") REFERENCES",
			when(key.ParentSchema != t.Schema, key.ParentSchema+".")+key.Parent,
			"("+strings.Join(key.ParentColumns, ", ")+")",
			when(key.OnDelete != "", "ON DELETE "+key.OnDelete), when(key.OnUpdate != "", "ON UPDATE "+key.OnUpdate),
			key.Options.String(), when(key.NotValid, "NOT VALID"))
		rules = append(rules, r)
	}
	return rules
}

// parentForms returns the canonical forms of the table and of the columns that a key refers to. A parent that is
// compared too stands as its pair. Any other, which is nil, stands as the loose form of its name in the target.
func (t *table) parentForms(key dataset.ForeignKey, parent *table) (form string, columns []string) {
	columns = make([]string, len(key.Columns))
	for k, name := range key.ParentColumns[:min(len(columns), len(key.ParentColumns))] {
		if parent != nil {
			columns[k] = fmt.Sprint(parent.position(name))
		} else {
			columns[k] = naming.Loose(renamed(t.side.Rename, name))
		}
	}
	if parent != nil {
		return fmt.Sprintf("%p", parent.pair), columns
	}
	name := key.Parent
	for from, to := range t.pair.Parents {
		if t.n == mapping.Source && naming.Find([]string{key.Parent, key.ParentSchema + "." + key.Parent}, from) >= 0 {
			name = to[strings.LastIndex(to, ".")+1:]
		}
	}
	return naming.Loose(name), columns
}

// renamed returns the new name that some renames give a name, in any letter case, or else that name.
func renamed(renames map[string]string, name string) string {
	for from, to := range renames {
		if strings.EqualFold(from, name) {
			return to
		}
	}
	return name
}
