package alert

import (
	"context"
	"errors"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// attemptTimeout is how long a destination has to answer.
const attemptTimeout = 10 * time.Second

// Destination is a webhook, or one recipient at a notification service.
type Destination struct {
	Name string
	// Recipient is an e-mail address or a chat. Each has its own retries and memory, so that one that fails neither
	// blocks the others nor has them told again.
	Recipient string
	// Send makes one attempt. Its error shows no secret, and is a
	// [backoff.PermanentError] if trying again cannot help.
	Send func(context.Context, Event) error
}

// String returns the name, and the recipient if there is one.
func (d Destination) String() string {
	if d.Recipient == "" {
		return d.Name
	}
	return d.Name + " (" + d.Recipient + ")"
}

// Unusable returns a destination to which every delivery fails with err.
func Unusable(name string, err error) Destination {
	return Destination{Name: name, Send: func(context.Context, Event) error { return backoff.Permanent(err) }}
}

// Service returns a destination for each recipient of an address, which gets each event worded for a person. The
// address is what Slack, Teams or PagerDuty gives to paste, or a shoutrrr URL. It is checked without connecting, and
// no error quotes it.
func Service(name, address string) ([]Destination, error) {
	address = strings.TrimSpace(address)
	if pagerDutyKey.MatchString(address) {
		address = "pagerduty:///" + address
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme == "" {
		return nil, errors.New("want a well-formed URL, or a PagerDuty integration key of 32 characters")
	}
	destinations, err := destinationsAt(parsed, address)
	if err != nil {
		return nil, withoutSecrets(err, address)
	}
	for i := range destinations {
		destinations[i].Name = name
	}
	return destinations, nil
}

func destinationsAt(address *url.URL, text string) ([]Destination, error) {
	switch address.Scheme {
	case "slack+https", "teams+https":
		address.Scheme = "https"
		return pastedURL(address)
	case "http", "https":
		return pastedURL(address)
	case "smtp":
		return emailRecipients(address)
	case "telegram":
		return telegramChats(address)
	case "pagerduty":
		return pagerDutyService(address)
	case "teams":
		return nil, errTeamsConnector
	case "logger":
		return nil, errors.New("this service delivers to nobody")
	}
	return shoutrrrService(text)
}

// pastedURL tells the service by the URL's path, which stays the same in each region and behind a relay.
func pastedURL(address *url.URL) ([]Destination, error) {
	switch {
	case address.Host == "":
		return nil, errors.New("the URL has no host")
	case isTeamsWorkflow(address):
		return []Destination{teams(address.String())}, nil
	case isSlackHost(address), slackPath.MatchString(address.Path):
		return []Destination{slack(address.String())}, nil
	case pagerDutyPath.MatchString(address.Path):
		return pagerDutyIntegration(address)
	case telegramPath.MatchString(address.Path):
		return telegramMethod(address)
	case strings.HasSuffix(address.Hostname(), ".office.com"):
		return nil, errTeamsConnector
	}
	return nil, errors.New(`not a URL of Slack, Teams, PagerDuty or Telegram: to post JSON to it, put it in "webhook"`)
}

// SendTest tries each destination once, all at the same time, and returns the outcomes in their order.
func SendTest(ctx context.Context, destinations []Destination) []error {
	outcomes := make([]error, len(destinations))
	var sends sync.WaitGroup
	for i, destination := range destinations {
		sends.Go(func() { outcomes[i] = destination.Send(ctx, TestEvent()) })
	}
	sends.Wait()
	return outcomes
}
