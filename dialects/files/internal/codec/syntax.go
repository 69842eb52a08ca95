package codec

import (
	"errors"
	"regexp"
	"strings"
)

// quotedInput matches the parts of a parser's message that repeat the file: what is in quotes,
// a tag, an entity, a character's code, and a name that ends the message.
var quotedInput = regexp.MustCompile(
	`\s*('(\\.|[^'])+'|"(\\.|[^"])*"|` + "`[^`]*`" + `|<\S+|&.*|U\+\w+|: .*| in space \S+)`)

// SyntaxError gives a parser's message without the input that it quotes, which may be part of a masked value.
func SyntaxError(format, message string) error {
	return errors.New("invalid " + format + ": " + strings.TrimSpace(quotedInput.ReplaceAllString(message, "")))
}
