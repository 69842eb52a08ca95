package service

import (
	"context"
	"net/url"
	"regexp"
	"strings"

	"github.com/reconcile/reconcile/reconcile/alert"
)

var (
	slackPath = regexp.MustCompile(`^/services/[TE][A-Z0-9]+/B[A-Z0-9]+/\w+$`)
	// slackEscaper keeps names from being read as links or mentions.
	slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
)

func isSlackHost(address *url.URL) bool {
	host := strings.ToLower(address.Hostname())
	return host == "hooks.slack.com" || host == "hooks.slack-gov.com"
}

// slack posts to an incoming webhook.
func slack(address string) alert.Destination {
	const maxBytes = 4000 // Slack splits a longer message.
	return alert.Destination{Send: func(ctx context.Context, event alert.Event) error {
		return postJSON(ctx, address, struct {
			Text     string `json:"text"`
			Markdown bool   `json:"mrkdwn"`
		}{Text: slackEscaper.Replace(event.TextWithin(maxBytes))})
	}}
}
