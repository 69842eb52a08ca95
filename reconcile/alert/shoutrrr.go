package alert

import (
	"context"
	"errors"
	"fmt"
	"mime"
	"net/textproto"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/cenkalti/backoff/v5"
	"github.com/nicholas-fedor/shoutrrr/pkg/router"
	"github.com/nicholas-fedor/shoutrrr/pkg/services/chat/matrix"
	"github.com/nicholas-fedor/shoutrrr/pkg/services/chat/slack"
	"github.com/nicholas-fedor/shoutrrr/pkg/services/email/smtp"
	"github.com/nicholas-fedor/shoutrrr/pkg/types"
)

// maxPendingSends limits the unfinished sends to one destination. shoutrrr cannot cancel a send, so they would
// otherwise pile up on a server that stalls.
const maxPendingSends = 8

// Shoutrrr returns a destination that sends each event, worded for a person, to
// a shoutrrr URL. It checks the URL without connecting.
func Shoutrrr(name, address string) (Destination, error) {
	// Matrix logs in as soon as its URL is read.
	if !strings.HasPrefix(address, matrix.Scheme+":") {
		if _, err := new(router.ServiceRouter).Locate(address); err != nil {
			return Destination{}, fmt.Errorf("not a URL that shoutrrr can use: %w", withoutSecrets(err, address))
		}
	}
	pending := make(chan struct{}, maxPendingSends)
	return Destination{name, func(ctx context.Context, event Event) error {
		ctx, cancel := context.WithTimeoutCause(ctx, attemptTimeout, errors.New("the server did not answer in time"))
		defer cancel()
		select {
		case pending <- struct{}{}:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		done := make(chan error, 1)
		go func() {
			defer func() { <-pending }()
			done <- notify(address, event)
		}()
		select {
		case err := <-done:
			return err
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}}, nil
}

func notify(address string, event Event) (err error) {
	defer func() {
		cause := recover()
		if cause != nil {
			err = backoff.Permanent(withoutSecrets(fmt.Errorf("panic: %v", cause), address))
		}
	}()
	service, err := new(router.ServiceRouter).Locate(address)
	if err == nil {
		err = service.Send(messageFor(service, event), &types.Params{})
	}
	switch {
	case err == nil:
		return nil
	case isPermanent(err):
		return backoff.Permanent(withoutSecrets(err, address))
	}
	return withoutSecrets(err, address)
}

// messageFor returns the event's text, escaped so that the service does not read names in it as markup. For e-mail
// it also sets the subject.
func messageFor(service types.Service, event Event) string {
	switch service := service.(type) {
	case *smtp.Service:
		service.Config.UseHTML = false
		service.Config.Subject = mime.QEncoding.Encode("utf-8",
			strings.TrimSpace(service.Config.Subject+" "+event.Title()))
	case *slack.Service:
		return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(event.Text())
	}
	return event.Text()
}

// isPermanent reports whether a shoutrrr error means that retrying cannot help. shoutrrr gives an HTTP status only
// as part of the error's text.
func isPermanent(err error) bool {
	if reply, ok := errors.AsType[*textproto.Error](err); ok {
		return reply.Code >= 500
	}
	status := regexp.MustCompile(`[ "](4\d\d) [A-Z]`).FindStringSubmatch(err.Error())
	if status == nil {
		return false
	}
	code, _ := strconv.Atoi(status[1])
	return !isRetryable(code)
}

// withoutSecrets returns err with every URL masked, and every part of address that could be a token. Services keep
// their tokens in the user, the host, the path or the query.
func withoutSecrets(err error, address string) error {
	text := strings.ReplaceAll(err.Error(), address, "***")
	text = regexp.MustCompile(`[\w+]+://[^\s"]+`).ReplaceAllString(text, "***")
	_, secrets, _ := strings.Cut(address, ":")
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
	for _, word := range regexp.MustCompile(`[\pL\d]{6,}`).FindAllString(secrets, -1) {
		text = strings.ReplaceAll(text, word, "***")
	}
	return errors.New(oneLine(text))
}
