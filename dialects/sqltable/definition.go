package sqltable

import (
	"strings"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/sqltext"
)

// This file reads the clauses that engines print alike in the definitions of their tables.

// ParseForeignKey reads FOREIGN KEY (...) REFERENCES parent (...) and what follows. A parent that is given without a
// schema is in the one given.
func ParseForeignKey(clause sqltext.Tokens, schema string) dataset.ForeignKey {
	own, rest, _ := clause.Cut("references")
	columns, _ := own.FirstParentheses()
	key := dataset.ForeignKey{Columns: columns.Texts(), ParentSchema: schema, Parent: rest.At(0).Text}
	if rest.At(1).Is(".") {
		key.ParentSchema, key.Parent = key.Parent, rest.At(2).Text
	}
	referred, rest := rest.FirstParentheses()
	key.ParentColumns = referred.Texts()
	for len(rest) > 0 {
		length := 1
		switch {
		case rest[0].Is("on") && len(rest) > 2:
			length = 3
			if rest[2].Is("set", "no") {
				length = min(4, len(rest))
			}
			if action := ForeignKeyAction(rest[2:length].String()); rest[1].Is("delete") {
				key.OnDelete = action
			} else {
				key.OnUpdate = action
			}
		case rest[0].Is("not") && rest.At(1).Is("valid", "enforced"):
			key.NotValid, length = true, 2
		default:
			key.Options = append(key.Options, rest[0])
		}
		rest = rest[length:]
	}
	return key
}

// ForeignKeyAction returns an action as [dataset.ForeignKey] has it.
func ForeignKeyAction(action string) string {
	action = strings.ToUpper(action)
	if action != "RESTRICT" && action != "NO ACTION" {
		return action
	}
	return ""
}

// ParseIndexPart reads a column or an expression of an index, which may end in ASC or DESC.
func ParseIndexPart(part sqltext.Tokens) dataset.IndexPart {
	last := part.At(len(part) - 1)
	if len(part) > 1 && last.Is("asc", "desc") {
		return dataset.IndexPart{Expression: part[:len(part)-1], Descending: last.Is("desc")}
	}
	return dataset.IndexPart{Expression: part}
}

// ParseChecks returns the CHECK constraints in the definition of a column, or in a table's constraint.
func ParseChecks(definition sqltext.Tokens) (checks []dataset.Check) {
	for i, t := range definition {
		if condition := definition.At(i + 1); t.Is("check") && condition.Kind == sqltext.Parentheses {
			rest := definition[i+2:]
			checks = append(checks, dataset.Check{
				Condition: condition.Inner, NotValid: rest.Has("not", "valid") || rest.Has("not", "enforced"),
			})
		}
	}
	return checks
}
