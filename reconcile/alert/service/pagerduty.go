package service

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/reconcile/reconcile/reconcile/alert"
)

var (
	pagerDutyKey = regexp.MustCompile(`^[0-9A-Za-z]{32}$`)
	// pagerDutyPath matches an integration's URL, and the endpoint that all integrations share.
	pagerDutyPath = regexp.MustCompile(`^/(?:integration/([^/]*)|v2)/enqueue$`)
)

// pagerDuty sends to the Events API v2. A job has one incident, which its later alerts join and Resolved ends.
type pagerDuty struct {
	endpoint, key, severity, source string
}

// pagerDutyIntegration takes an Integration URL.
func pagerDutyIntegration(address *url.URL) ([]alert.Destination, error) {
	key := cmp.Or(pagerDutyPath.FindStringSubmatch(address.Path)[1], address.Query().Get("routing_key"))
	return newPagerDuty(address.Scheme+"://"+address.Host, key, address.Query())
}

// pagerDutyService takes pagerduty://HOST/KEY, whose host may be empty.
func pagerDutyService(address *url.URL) ([]alert.Destination, error) {
	host, key := address.Host, strings.Trim(address.Path, "/")
	if key == "" {
		host, key = "", host
	}
	return newPagerDuty("https://"+cmp.Or(host, "events.pagerduty.com"), key, address.Query())
}

func newPagerDuty(server, key string, options url.Values) ([]alert.Destination, error) {
	p := pagerDuty{
		endpoint: server + "/v2/enqueue", key: key,
		severity: cmp.Or(options.Get("severity"), "error"), source: cmp.Or(options.Get("source"), "reconcile"),
	}
	if !pagerDutyKey.MatchString(key) {
		return nil, errors.New("want the Integration Key, which has 32 characters, or a URL that holds it")
	}
	if !slices.Contains([]string{"critical", "error", "warning", "info"}, p.severity) {
		return nil, errors.New("the level must be critical, error, warning or info")
	}
	return []alert.Destination{{Send: p.send}}, nil
}

type pagerDutyEvent struct {
	RoutingKey string            `json:"routing_key"`
	Action     string            `json:"event_action"`
	DedupKey   string            `json:"dedup_key"`
	Payload    *pagerDutyPayload `json:"payload,omitempty"`
	Client     string            `json:"client,omitempty"`
	ClientURL  string            `json:"client_url,omitempty"`
}

type pagerDutyPayload struct {
	Summary   string            `json:"summary"`
	Source    string            `json:"source"`
	Severity  string            `json:"severity"`
	Timestamp time.Time         `json:"timestamp"`
	Component string            `json:"component,omitempty"`
	Class     alert.Kind        `json:"class"`
	Details   map[string]string `json:"custom_details"`
}

func (p pagerDuty) send(ctx context.Context, event alert.Event) error {
	topic := "problem"
	if event.Kind == alert.Test || event.Kind == alert.Unproved {
		topic = string(event.Kind)
	}
	// A job's name may be longer than the 255 characters of a key.
	subject := sha256.Sum256(fmt.Appendf(nil, "%q %q %s", p.source, event.Job, topic))
	resolve := pagerDutyEvent{RoutingKey: p.key, Action: "resolve", DedupKey: fmt.Sprintf("reconcile-%x", subject[:16])}
	if event.Kind == alert.Resolved {
		return postJSON(ctx, p.endpoint, resolve, p.key)
	}

	const maxSummary = 1024
	trigger := resolve
	trigger.Action, trigger.Client, trigger.ClientURL = "trigger", "reconcile", event.URL
	trigger.Payload = &pagerDutyPayload{
		Summary: event.Headline(maxSummary),
		Source:  p.source, Severity: p.severity, Timestamp: event.Time, Component: alert.OneLine(event.Job),
		Class: event.Kind, Details: map[string]string{"message": event.Text()},
	}
	if event.Kind != alert.Test {
		return postJSON(ctx, p.endpoint, trigger, p.key)
	}
	// No run would ever resolve a test's incident.
	trigger.Payload.Severity = "info"
	if err := postJSON(ctx, p.endpoint, trigger, p.key); err != nil {
		return err
	}
	return postJSON(ctx, p.endpoint, resolve, p.key)
}
