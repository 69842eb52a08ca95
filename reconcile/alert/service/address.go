package service

import (
	"errors"
	"net/url"
	"strings"

	"github.com/reconcile/reconcile/reconcile/alert"
)

// Parse returns a destination for each recipient of an address, which gets each event worded for a person. The
// address is what Slack, Teams or PagerDuty gives to paste, or a shoutrrr URL. It is checked without connecting, and
// no error quotes it.
func Parse(name, address string) ([]alert.Destination, error) {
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

func destinationsAt(address *url.URL, text string) ([]alert.Destination, error) {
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
func pastedURL(address *url.URL) ([]alert.Destination, error) {
	switch {
	case address.Host == "":
		return nil, errors.New("the URL has no host")
	case isTeamsWorkflow(address):
		return []alert.Destination{teams(address.String())}, nil
	case isSlackHost(address), slackPath.MatchString(address.Path):
		return []alert.Destination{slack(address.String())}, nil
	case pagerDutyPath.MatchString(address.Path):
		return pagerDutyIntegration(address)
	case telegramPath.MatchString(address.Path):
		return telegramMethod(address)
	case strings.HasSuffix(address.Hostname(), ".office.com"):
		return nil, errTeamsConnector
	}
	return nil, errors.New(`not a URL of Slack, Teams, PagerDuty or Telegram: to post JSON to it, put it in "webhook"`)
}
