package markdownreport

import (
	"regexp"
	"strings"
	"sync"

	"github.com/reconcile/reconcile/reconcile/internal/display"
)

// code puts one line of text in a code span.
func code(text string) string {
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}

var (
	// markup matches what may be markup within a word.
	markup = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("[\\\\`*\\[\\]<>&#@|~$]|" + `:\S|(?i)www\.|gh-\d|(^|[^\pL\pN])_|_($|[^\pL\pN])`)
	})
	// opensBlock matches a word that may start a list or a rule.
	opensBlock = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([-+=]+|\d+[.)])$`) })
)

// prose escapes a name or a sentence. Its lines stay apart.
func prose(text string) string {
	lines := strings.Split(display.Harmless(strings.ReplaceAll(text, "\t", " ")), "\n")
	for n, line := range lines {
		words := strings.Split(strings.TrimLeft(line, " "), " ")
		for i, word := range words {
			bare := strings.TrimRight(word, ",;")
			if markup().MatchString(word) && !isClock(bare) || i == 0 && opensBlock().MatchString(word) {
				words[i] = code(bare) + word[len(bare):]
			}
		}
		lines[n] = display.Isolate(strings.Join(words, " "), display.LeftToRight, display.LeftToRight)
	}
	return strings.Join(lines, "<br>")
}

func isClock(word string) bool {
	return len(word) == len("15:04:05") && strings.Trim(word, "0123456789:") == ""
}
