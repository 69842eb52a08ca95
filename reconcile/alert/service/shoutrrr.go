package service

import (
	"context"
	"errors"
	"fmt"
	"net"
	"regexp"
	"runtime"
	"strings"

	"github.com/cenkalti/backoff/v5"
	"github.com/nicholas-fedor/shoutrrr/pkg/router"
	"github.com/nicholas-fedor/shoutrrr/pkg/services/chat/matrix"
	slackurl "github.com/nicholas-fedor/shoutrrr/pkg/services/chat/slack"
	"github.com/nicholas-fedor/shoutrrr/pkg/types"

	"github.com/reconcile/reconcile/reconcile/alert"
)

var errNoAnswer = errors.New("the server did not answer in time")

// maxPendingSends limits the unfinished sends to one destination. shoutrrr cannot cancel a send, so they would
// otherwise pile up on a server that stalls.
const maxPendingSends = 8

// shoutrrrService sends through shoutrrr, to a service whose failures that library reports.
func shoutrrrService(address string) ([]alert.Destination, error) {
	// Matrix logs in as soon as its URL is read.
	if !strings.HasPrefix(address, matrix.Scheme+":") {
		var service types.Service
		err := recovering(func() (err error) {
			service, err = new(router.ServiceRouter).Locate(address)
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("not a URL that shoutrrr can use: %w", err)
		}
		if chat, ok := service.(*slackurl.Service); ok && !chat.Config.Token.IsAPIToken() {
			return []alert.Destination{slack(chat.Config.Token.WebhookURL())}, nil
		}
	}
	pending := make(chan struct{}, maxPendingSends)
	return []alert.Destination{{Send: func(ctx context.Context, event alert.Event) error {
		ctx, cancel := context.WithTimeoutCause(ctx, attemptTimeout, errNoAnswer)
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
	}}}, nil
}

// recovering turns a panic into an error. Some services panic on a URL of the wrong shape, or on a network failure.
func recovering(call func() error) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case runtime.Error:
			err = fmt.Errorf("the service's client failed: %w", cause)
		default:
			err = fmt.Errorf("the service's client failed: %v", cause)
		}
	}()
	return call()
}

func notify(address string, event alert.Event) error {
	err := recovering(func() error {
		service, err := new(router.ServiceRouter).Locate(address)
		if err != nil {
			return err
		}
		text := event.Text()
		if _, isSlack := service.(*slackurl.Service); isSlack {
			text = slackEscaper.Replace(text)
		}
		return service.Send(text, &types.Params{})
	})
	switch {
	case err == nil:
		return nil
	case mayPass(err):
		return withoutSecrets(err, address)
	}
	return backoff.Permanent(withoutSecrets(err, address))
}

// passingFailure matches what is worth a retry, where shoutrrr gives it only as text: the failure of a request, or a
// status, to which ntfy adds two digits, and for which Slack, Matrix and Discord have words.
var passingFailure = regexp.MustCompile(
	`\b(Post|Put|Get) "|\b(5\d\d|408|429)(\d\d)?\b|ratelimited|(?i:too many requests)|max.* retries`)

// mayPass reports whether a shoutrrr error is of a kind that a retry can help. Any other answer is a refusal.
func mayPass(err error) bool {
	return errors.As(err, new(net.Error)) || errors.As(err, new(runtime.Error)) ||
		passingFailure.MatchString(err.Error())
}
