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

// maxUnanswered caps the sends that wait on one destination. shoutrrr cannot
// cancel one, so a server that stalls would otherwise gather them without end.
const maxUnanswered = 8

// Shoutrrr returns a destination that sends each event, worded for a person, to
// a shoutrrr URL. It checks the URL without connecting.
func Shoutrrr(name, address string) (Destination, error) {
	// Matrix logs in as soon as its URL is read.
	if !strings.HasPrefix(address, matrix.Scheme+":") {
		if _, err := new(router.ServiceRouter).Locate(address); err != nil {
			return Destination{}, fmt.Errorf("not a URL that shoutrrr can use: %w", withoutSecrets(err, address))
		}
	}
	unanswered := make(chan struct{}, maxUnanswered)
	return Destination{name, func(ctx context.Context, event Event) error {
		ctx, cancel := context.WithTimeoutCause(ctx, attemptTimeout, errors.New("the server did not answer in time"))
		defer cancel()
		select {
		case unanswered <- struct{}{}:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		done := make(chan error, 1)
		go func() {
			defer func() { <-unanswered }()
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
		if cause := recover(); cause != nil {
			err = backoff.Permanent(withoutSecrets(fmt.Errorf("panic: %v", cause), address))
		}
	}()
	service, err := new(router.ServiceRouter).Locate(address)
	if err == nil {
		err = service.Send(wordFor(service, event), &types.Params{})
	}
	switch {
	case err == nil:
		return nil
	case refused(err):
		return backoff.Permanent(withoutSecrets(err, address))
	}
	return withoutSecrets(err, address)
}

// wordFor returns the event's text such that the service shows names in it as text, and sets an e-mail's subject.
func wordFor(service types.Service, event Event) string {
	switch service := service.(type) {
	case *smtp.Service:
		service.Config.UseHTML = false
		service.Config.Subject = mime.QEncoding.Encode(
			"utf-8",
			strings.TrimSpace(service.Config.Subject+" "+event.Title()),
		)
	case *slack.Service:
		return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(event.Text())
	}
	return event.Text()
}

// refused reports whether a server has turned the message down for good.
// shoutrrr gives an HTTP status only as text.
func refused(err error) bool {
	if reply, ok := errors.AsType[*textproto.Error](err); ok {
		return reply.Code >= 500
	}
	status := regexp.MustCompile(`[ "](4\d\d) [A-Z]`).FindStringSubmatch(err.Error())
	if status == nil {
		return false
	}
	code, _ := strconv.Atoi(status[1])
	return !passing(code)
}

// withoutSecrets words err without any URL, or any part of address that could be
// a token: services keep theirs in the user, the host, the path or the query.
func withoutSecrets(err error, address string) error {
	text := strings.ReplaceAll(err.Error(), address, "***")
	text = regexp.MustCompile(`[\w+]+://[^\s"]+`).ReplaceAllString(text, "***")
	_, secrets, _ := strings.Cut(address, ":")
	if parsed, err := url.Parse(address); err == nil {
		if password, _ := parsed.User.Password(); password != "" {
			text = strings.ReplaceAll(text, password, "***")
		}
	}
	if decoded, err := url.QueryUnescape(secrets); err == nil {
		secrets += " " + decoded
	}
	for _, word := range regexp.MustCompile(`[\pL\d]{6,}`).FindAllString(secrets, -1) {
		text = strings.ReplaceAll(text, word, "***")
	}
	return errors.New(oneLine(text))
}
