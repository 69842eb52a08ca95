package mysql

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/sqltext"
	"github.com/reconcile/reconcile/reconcile/value"
)

var _ interface {
	sqltable.StructureDialect
	sqltable.SequenceDialect
} = dialect{}

var quoting = sqltext.Quoting{Backslashes: true}

// textBytes has the limits of the text types that count bytes.
var textBytes = map[string]int64{"tinytext": 1<<8 - 1, "text": 1<<16 - 1, "mediumtext": 1<<24 - 1}

func (dialect) Capacity(c *sqltable.Column) dataset.Capacity {
	capacity := dataset.Capacity{Declared: c.Type, Bytes: textBytes[c.Base], UnixTime: c.Base == "timestamp"}
	switch c.Charset {
	case "utf8mb4", "utf16", "utf16le", "utf32", "gb18030", "binary":
	case "utf8", "utf8mb3", "ucs2":
		capacity.Charset = dataset.CharsetBMP
	default:
		capacity.Charset = c.Charset
	}
	switch {
	case c.Base == "enum", c.Base == "set":
		labels, _ := quoting.Parse(c.Type.Native).FirstParentheses()
		capacity.Labels = labels.Texts()
	case strings.HasPrefix(c.Type.Native, "tinyint(1)"): // This is what BOOLEAN stands for.
		capacity.Declared = value.Type{Kind: value.Bool, Engine: engine, Native: c.Type.Native}
	}
	return capacity
}

// Structures reads SHOW CREATE TABLE. The catalogue garbles the text of checks, and MariaDB's hides constraints from an
// account that may only read.
func (dialect) Structures(
	ctx context.Context, s *sqltable.Session, tables []*sqltable.Relation,
) ([]dataset.Structure, error) {
	structures := make([]dataset.Structure, len(tables))
	for i, r := range tables {
		var name, statement string
		if err := s.Conn.QueryRowContext(ctx, "SHOW CREATE TABLE "+r.From).Scan(&name, &statement); err != nil {
			return nil, err
		}
		structures[i] = parseTable(r, statement)
	}
	return structures, nil
}

// versionComment matches the comments in which MySQL puts what older servers do not know.
var versionComment = regexp.MustCompile(`/\*!\d+ (NOT ENFORCED|INVISIBLE) \*/`)

func parseTable(r *sqltable.Relation, statement string) dataset.Structure {
	server := parseVersion(r.Version)
	s := dataset.Structure{
		Engine: engine, Product: engine, Defaults: map[string]dataset.Default{},
		Features: dataset.Features{ExpressionIndexes: !server.mariaDB && !server.mySQL5, OnUpdate: true},
	}
	if server.mariaDB {
		s.Product = "mariadb"
	}
	body, _ := quoting.Parse(versionComment.ReplaceAllString(statement, "$1")).FirstParentheses()
	var indexNames, keyNames []string
	for _, line := range inStandardTerms(body).List() {
		s.Checks = append(s.Checks, sqltable.ParseChecks(line)...)
		switch {
		case line.At(0).Is("constraint", "check", "period"):
			if line.Has("foreign", "key") {
				s.ForeignKeys = append(s.ForeignKeys, sqltable.ParseForeignKey(line, r.Schema))
				keyNames = append(keyNames, line.At(1).Text)
			}
		case line.At(0).Is("key") || line.At(1).Is("key"):
			if index := parseIndex(line); !isInternal(r, index) {
				s.Indexes, indexNames = append(s.Indexes, index), append(indexNames, line.At(1).Text)
			}
		default:
			addColumn(&s, line)
		}
	}
	for i, index := range s.Indexes {
		for k, key := range s.ForeignKeys {
			s.Indexes[i].Implied = s.Indexes[i].Implied || isMadeFor(index, indexNames[i], key, keyNames[k])
		}
	}
	return s
}

// inStandardTerms drops the character sets before strings, and renames LENGTH, which counts bytes.
func inStandardTerms(tokens sqltext.Tokens) (standard sqltext.Tokens) {
	for i, t := range tokens {
		switch next := tokens.At(i + 1); {
		case t.Kind == sqltext.Word && strings.HasPrefix(t.Text, "_") && next.Kind == sqltext.String:
			tokens[i+1].Spaced = t.Spaced
			continue
		case t.Is("length") && next.Kind == sqltext.Parentheses:
			t.Text = "octet_length"
		}
		t.Inner = inStandardTerms(t.Inner)
		standard = append(standard, t)
	}
	return standard
}

func parseIndex(line sqltext.Tokens) dataset.IndexDefinition {
	kind := line.At(0)
	index := dataset.IndexDefinition{Primary: kind.Is("primary"), Unique: kind.Is("primary", "unique")}
	if !index.Unique && !kind.Is("key") {
		index.Method = strings.ToUpper(kind.Text)
	}
	parts, options := line.FirstParentheses()
	for _, item := range parts.List() {
		part := sqltable.ParseIndexPart(item)
		if len(part.Expression) == 2 && part.Expression[1].Kind == sqltext.Parentheses {
			part.Expression, part.Prefix = part.Expression[:1], part.Expression[1].Inner.String()
		}
		index.Parts = append(index.Parts, part)
	}
	if options.Has("invisible") || options.Has("ignored") {
		index.Options = quoting.Parse("INVISIBLE")
	}
	return index
}

// isInternal reports whether an index is on a column that the server added for its own use.
func isInternal(r *sqltable.Relation, index dataset.IndexDefinition) bool {
	return slices.ContainsFunc(index.Parts, func(part dataset.IndexPart) bool {
		c := r.Column(part.Expression.String())
		return c != nil && c.Internal
	})
}

// isMadeFor reports whether an index looks like the one that the server adds for a foreign key. That has the key's name
// or, if the key was given none, that of its first column.
func isMadeFor(index dataset.IndexDefinition, indexName string, key dataset.ForeignKey, keyName string) bool {
	named := indexName == keyName || strings.Contains(keyName, "_ibfk_") && strings.HasPrefix(indexName, key.Columns[0])
	isColumn := func(part dataset.IndexPart, name string) bool { return part.Expression.String() == name }
	return named && !index.Unique && slices.EqualFunc(index.Parts, key.Columns, isColumn)
}

func addColumn(s *dataset.Structure, line sqltext.Tokens) {
	name := line.At(0).Text
	if line.Has("not", "null") {
		s.NotNull = append(s.NotNull, name)
	}
	_, generated, isGenerated := line.Cut("generated", "always", "as")
	_, expression, _ := line.Cut("default")
	_, onUpdate, _ := line.Cut("on", "update")
	if isGenerated {
		expression = generated
	}
	s.Defaults[name] = dataset.Default{
		Expression: firstValue(expression), Generated: isGenerated, OnUpdate: firstValue(onUpdate),
		Numbered: line.Has("auto_increment") || expression.At(0).Is("nextval"),
	}
}

// firstValue returns the constant, call or expression in parentheses that some tokens start with. The server puts no
// space within one, and a space after it.
func firstValue(tokens sqltext.Tokens) sqltext.Tokens {
	for i := 1; i < len(tokens); i++ {
		if tokens[i].Spaced {
			return tokens[:i]
		}
	}
	return tokens
}
