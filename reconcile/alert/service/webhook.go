package service

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/cenkalti/backoff/v5"

	"github.com/reconcile/reconcile/reconcile/alert"
)

// Webhook returns a destination that posts each event as JSON. With a secret, the header X-Reconcile-Signature holds
// the body's HMAC-SHA256. Slack and PagerDuty take only their own formats, so their URLs go to [Parse].
func Webhook(name, address, secret string) ([]alert.Destination, error) {
	parsed, err := url.Parse(address)
	if err == nil && (isSlackHost(parsed) || slackPath.MatchString(parsed.Path) ||
		strings.HasSuffix(parsed.Hostname(), ".pagerduty.com")) {
		return Parse(name, address)
	}
	// Such a URL is a Teams workflow, which reads the card, or a Logic App, which may read the event.
	withCard := err == nil && isTeamsWorkflow(parsed)
	return []alert.Destination{{Name: name, Send: func(ctx context.Context, event alert.Event) error {
		message := struct {
			alert.Event
			*teamsMessage
		}{Event: event}
		if withCard {
			message.teamsMessage = new(newTeamsMessage(event))
		}
		body, err := json.Marshal(message)
		if err != nil {
			return backoff.Permanent(err)
		}
		header := http.Header{"Content-Type": {"application/json"}}
		if secret != "" {
			mac := hmac.New(sha256.New, []byte(secret))
			mac.Write(body)
			header.Set("X-Reconcile-Signature", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
		}
		return sendRequest(ctx, http.MethodPost, address, header, body)
	}}}, nil
}

// Heartbeat returns a call that requests a URL, to show that a job has completed.
func Heartbeat(address string) func(context.Context) error {
	return func(ctx context.Context) error { return sendRequest(ctx, http.MethodGet, address, http.Header{}, nil) }
}
