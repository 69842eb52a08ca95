package service

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile/alert"
)

var errTeamsConnector = errors.New(
	`the connectors of Teams have been retired: add a Workflows webhook to the channel, and give its URL`)

func isTeamsWorkflow(address *url.URL) bool {
	return strings.Contains(address.Path, "/workflows/") && strings.HasSuffix(address.Path, "/paths/invoke")
}

// teams posts to a workflow with the trigger "When a Teams webhook request is received".
func teams(address string) alert.Destination {
	return alert.Destination{Send: func(ctx context.Context, event alert.Event) error {
		return postJSON(ctx, address, newTeamsMessage(event))
	}}
}

type teamsMessage struct {
	Type        string            `json:"type"`
	Attachments []teamsAttachment `json:"attachments"`
}

type teamsAttachment struct {
	ContentType string       `json:"contentType"`
	ContentURL  *string      `json:"contentUrl"`
	Content     adaptiveCard `json:"content"`
}

type adaptiveCard struct {
	Schema  string        `json:"$schema"`
	Type    string        `json:"type"`
	Version string        `json:"version"`
	Body    []cardElement `json:"body"`
	Actions []cardElement `json:"actions,omitempty"`
}

// cardElement is a RichTextBlock, one of its TextRuns, or an Action.OpenUrl.
type cardElement struct {
	Type    string        `json:"type"`
	Inlines []cardElement `json:"inlines,omitempty"`
	Text    string        `json:"text,omitempty"`
	Weight  string        `json:"weight,omitempty"`
	Title   string        `json:"title,omitempty"`
	URL     string        `json:"url,omitempty"`
}

// newTeamsMessage puts each line in a TextRun, which unlike a TextBlock is not read as Markdown.
func newTeamsMessage(event alert.Event) teamsMessage {
	const maxBytes = 4000 // Teams takes 28 KB, and JSON may spell one byte with six.
	card := adaptiveCard{
		Schema: "http://adaptivecards.io/schemas/adaptive-card.json", Type: "AdaptiveCard", Version: "1.2",
	}
	if event.URL != "" {
		card.Actions = []cardElement{{Type: "Action.OpenUrl", Title: "Open the dashboard", URL: event.URL}}
	}
	lines := slices.DeleteFunc(strings.Split(event.TextWithin(maxBytes), "\n"), func(line string) bool {
		return line == "" || line == event.URL
	})
	for _, line := range lines {
		run := cardElement{Type: "TextRun", Text: line}
		card.Body = append(card.Body, cardElement{Type: "RichTextBlock", Inlines: []cardElement{run}})
	}
	card.Body[0].Inlines[0].Weight = "bolder"
	return teamsMessage{
		Type:        "message",
		Attachments: []teamsAttachment{{ContentType: "application/vnd.microsoft.card.adaptive", Content: card}},
	}
}
