package alert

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
)

// Webhook returns a destination that posts each event as JSON. With a secret, the header X-Reconcile-Signature holds
// the body's HMAC-SHA256. Slack and PagerDuty take only their own formats, so their URLs are a [Service].
func Webhook(name, address, secret string) ([]Destination, error) {
	parsed, err := url.Parse(address)
	if err == nil && (isSlackHost(parsed) || slackPath.MatchString(parsed.Path) ||
		strings.HasSuffix(parsed.Hostname(), ".pagerduty.com")) {
		return Service(name, address)
	}
	// Such a URL is a Teams workflow, which reads the card, or a Logic App, which may read the event.
	withCard := err == nil && isTeamsWorkflow(parsed)
	return []Destination{{Name: name, Send: func(ctx context.Context, event Event) error {
		message := struct {
			Event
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
