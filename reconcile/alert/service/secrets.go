package service

import (
	"errors"
	"net/url"
	"regexp"
	"strings"

	"github.com/reconcile/reconcile/reconcile/alert"
)

var (
	anyURL   = regexp.MustCompile(`[\w+]+://[^\s"]+`)
	longWord = regexp.MustCompile(`[\pL\d]{6,}`)
	// commonWords are in the URLs of services and in their errors, and are no secret.
	commonWords = regexp.MustCompile(`^(?i:webhook|services|workflows|integration|telegram|version|routing)$`)
)

// withoutSecrets returns err with every URL masked, and every part of address that could be a token. Services keep
// their tokens in the user, the host, the path or the query.
func withoutSecrets(err error, address string) error {
	text := strings.ReplaceAll(err.Error(), address, "***")
	text = anyURL.ReplaceAllString(text, "***")
	secrets := address[strings.IndexByte(address, ':')+1:]
	parsed, parseErr := url.Parse(address)
	if parseErr == nil {
		password, _ := parsed.User.Password()
		if password != "" {
			text = strings.ReplaceAll(text, password, "***")
		}
	}
	decoded, decodeErr := url.QueryUnescape(secrets)
	if decodeErr == nil {
		secrets += " " + decoded
	}
	for _, word := range longWord.FindAllString(secrets, -1) {
		if !commonWords.MatchString(word) {
			text = strings.ReplaceAll(text, word, "***")
		}
	}
	return errors.New(alert.OneLine(text))
}
