package config

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"unicode"

	"github.com/reconcile/reconcile/reconcile/sqltext"
)

// filler spells the values of for_each so that each stays one name, or one piece of text, wherever it is put. A
// database's name is chosen by whoever can create one, and must not be able to redirect an address or extend SQL.
type filler struct {
	values map[string]string
	// err is about the first value that could not be spelt so.
	err error
}

var (
	addressLabel = regexp.MustCompile(`^[\pL\pN_.-]+=`)
	urlScheme    = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+]+:`)
	// serverURL has the parts before the host, of the host, and after it.
	serverURL   = regexp.MustCompile(`^([^/#]*://(?:[^/?#]*@)?)([^/?#]*)(.*)$`)
	hostAndPort = regexp.MustCompile(`^([\w.-]+|\[[\da-fA-F:.]+\])(:\d+)?$`)
	// tablePart matches the schema or the table after a #, with any quotes.
	tablePart   = regexp.MustCompile("\"(?:[^\"]|\"\")*\"|`(?:[^`]|``)*`|[^.]+")
	globEscaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `!`, `\!`)

	plainWords = regexp.MustCompile(`^\w+([.-]\w+)*$`)
	lowerWord  = regexp.MustCompile(`^[a-z_][a-z\d_]*$`)
	number     = regexp.MustCompile(`^-?\d+(\.\d+)?$`)
)

// fill replaces each {{name}} by its value, as spell writes it.
func (f *filler) fill(template string, spell func(string) string) string {
	return placeholder.ReplaceAllStringFunc(template, func(written string) string {
		return spell(f.values[strings.Trim(written, "{ }")])
	})
}

func (f *filler) refuse(value, place string) string {
	f.err = cmp.Or(f.err, fmt.Errorf("%q cannot stand in %s", value, place))
	return ""
}

func (f *filler) address(template string, connections map[string]Connection) string {
	base, part, hasPart := strings.Cut(template, "#")
	parts := serverURL.FindStringSubmatch(base)
	if parts == nil || strings.HasSuffix(strings.ToLower(parts[1]), "sqlite://") {
		base = f.fill(base, f.pathPart)
	} else {
		base = f.fill(parts[1], escapeInURL) + f.fill(parts[2], f.host) + f.fill(parts[3], escapeInURL)
	}
	unlabelled := strings.TrimPrefix(base, addressLabel.FindString(base))
	_, isConnection := connections[unlabelled]
	switch {
	case !hasPart:
		return base
	case isConnection || urlScheme.MatchString(unlabelled):
		return base + "#" + tablePart.ReplaceAllStringFunc(part, f.tableName)
	}
	return base + "#" + f.fill(part, strings.Clone)
}

func escapeInURL(value string) string { return strings.ReplaceAll(url.QueryEscape(value), "+", "%20") }

func (f *filler) host(value string) string {
	if !hostAndPort.MatchString(value) {
		return f.refuse(value, "the name of a host")
	}
	return value
}

// pathPart spells a value within a path or the name of a connection, neither of which has an escape.
func (f *filler) pathPart(value string) string {
	if strings.ContainsAny(value, `/\:#?*[=`) || value == "." || value == ".." {
		return f.refuse(value, "the name of a file or a connection")
	}
	return value
}

// tableName fills the schema or the table after a #, and quotes it if a value needs that.
func (f *filler) tableName(template string) string {
	if quote := template[:1]; quote == `"` || quote == "`" {
		return f.fill(template, doubling(quote))
	}
	name := f.fill(template, strings.Clone)
	special := false
	f.fill(template, func(value string) string {
		special = special || strings.ContainsAny(value, ".@\"`*?[\\")
		return value
	})
	switch {
	case !special:
		return name
	case strings.ContainsAny(placeholder.ReplaceAllString(template, ""), "*?["):
		return f.refuse(name, "a glob")
	}
	return `"` + doubling(`"`)(name) + `"`
}

func doubling(quote string) func(string) string {
	return func(value string) string { return strings.ReplaceAll(value, quote, quote+quote) }
}

// sql fills a condition, an expression or a query. Within quotes a value is part of that string or name. Outside, it
// makes a number or a name, which is put in quote. Comments are left as they are.
func (f *filler) sql(template, quote string) string {
	// With word characters in place of its braces, each {{name}} is within one token, and no position moves.
	outline := placeholder.ReplaceAllStringFunc(template, func(written string) string {
		return strings.Repeat("_", len(written))
	})
	var text strings.Builder
	start, ambiguous := 0, false
	for piece := range (sqltext.Quoting{}).Split(outline) {
		end := start + len(piece)
		token := template[start:end]
		// From here on, engines disagree on what is within quotes.
		ambiguous = ambiguous || strings.Contains(piece, `\`) || piece[0] == '$' || piece == "#" || piece == "[" ||
			strings.HasPrefix(piece, "/*") && strings.Contains(piece[2:], "/*")
		if token != piece && !sqltext.IsBlank(piece) {
			qualified := strings.HasSuffix(outline[:start], ".") || strings.HasPrefix(outline[end:], ".")
			f.checkInSQL(token, ambiguous)
			token = f.sqlToken(token, quote, qualified)
		}
		text.WriteString(token)
		start = end
	}
	return text.String()
}

// checkInSQL refuses the values that the engines escape in different ways.
func (f *filler) checkInSQL(token string, ambiguous bool) {
	f.fill(token, func(value string) string {
		switch {
		case strings.Contains(value, `\`) || strings.ContainsFunc(value, unicode.IsControl):
			f.refuse(value, "SQL")
		case ambiguous && !plainWords.MatchString(value):
			f.refuse(value, `SQL after a \, $, # or [`)
		}
		return value
	})
}

// sqlToken fills one string, name or word. qualified is set beside a dot, where even digits are a name.
func (f *filler) sqlToken(token, quote string, qualified bool) string {
	if own := token[:1]; strings.ContainsAny(own, "'\"`") {
		return f.fill(token, doubling(own))
	}
	word := f.fill(token, strings.Clone)
	switch isNumber := number.MatchString(word) && !qualified; {
	case isNumber && word[0] == '-':
		return "(" + word + ")" // After another minus sign it would start a comment.
	case isNumber:
		return word
	case quote != "":
		return quote + doubling(quote)(word) + quote
	case lowerWord.MatchString(word) && (qualified || placeholder.FindString(token) != token):
		return word // It is no keyword, or does not count as one.
	}
	return f.refuse(word, "SQL as a name for two engines that quote names differently: "+
		"write '{{name}}' for text, or use source_where and target_where")
}
