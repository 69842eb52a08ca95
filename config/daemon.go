package config

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"strconv"
	"time"
)

// The defaults of [Daemon] and [Alert].
const (
	DefaultListen    = "127.0.0.1:9464"
	DefaultMaxJobs   = 4
	DefaultRetention = 90 * 24 * time.Hour
	DefaultRepeat    = 24 * time.Hour
)

// Daemon holds the top-level keys for running jobs unattended.
type Daemon struct {
	// Listen is the address of the dashboard, the metrics and the API. The default is 127.0.0.1:9464.
	Listen string `yaml:"listen"`
	// Token allows reading, and is required of every request except /healthz, as a bearer token or a password. It must
	// be set unless the daemon listens on loopback.
	Token Secret `yaml:"token"`
	// ActionToken allows seeing values, accepting differences and starting runs. The default is one that the daemon
	// keeps in the state folder.
	ActionToken Secret `yaml:"action_token"`
	// PublicURL is where people reach the dashboard. Alerts link to it.
	PublicURL string `yaml:"public_url"`
	// MaxJobs is the maximum number of jobs that the daemon runs at once. The default is 4.
	MaxJobs int `yaml:"max_jobs"`
	// Retention is how long the history keeps a run. The default is 90d, and 0 is for ever.
	Retention *time.Duration `yaml:"retention"`
}

func (c *Config) validateDaemon() error {
	if c.Listen != "" {
		_, port, _ := net.SplitHostPort(c.Listen)
		if _, err := strconv.ParseUint(port, 10, 16); err != nil {
			return Under("listen", fmt.Errorf("want a host and a port such as %s, not %q", DefaultListen, c.Listen))
		}
	}
	for _, job := range c.JobList() {
		if err := validateURL(job.Heartbeat.Reveal()); err != nil {
			return Under("jobs."+job.Name+".heartbeat", err)
		}
	}
	return Under("public_url", validateURL(c.PublicURL))
}

// validateURL accepts an absent URL. Its error does not quote the text, which may be a secret.
func validateURL(text string) error {
	address, err := url.Parse(text)
	if text != "" && (err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https") {
		return errors.New("want a well-formed URL that starts with http:// or https://")
	}
	return nil
}

// Destination is a webhook or a notification service that receives alerts.
type Destination struct {
	// Webhook is a URL that gets a JSON POST.
	Webhook Secret `yaml:"webhook"`
	// Secret signs each of the webhook's requests with HMAC-SHA256.
	Secret Secret `yaml:"secret"`
	// Notify is the URL or key that Slack, Teams or PagerDuty gives, or a shoutrrr URL for e-mail and other services.
	Notify Secret `yaml:"notify"`
}

func (d Destination) validate() error {
	if (d.Webhook == "") == (d.Notify == "") {
		return errors.New(`needs one of "webhook" and "notify"`)
	}
	if d.Secret != "" && d.Webhook == "" {
		return Under("secret", errors.New(`only a "webhook" is signed`))
	}
	return Under("webhook", validateURL(d.Webhook.Reveal()))
}

// Alert says when a job alerts, and whom.
type Alert struct {
	// To names entries of alerts. The default is all of them.
	To []string `yaml:"to"`
	// Above is the drift, left after any writes, up to which no alert is sent: a number over all tables, or a share of
	// each, such as 1%. Errors and schema drift always alert.
	Above Threshold `yaml:"above" also:"integer"`
	// Overdue is how long a scheduled run may take from when it is due. The default is until the next is due, or twice
	// the job's longest run if that is more.
	Overdue time.Duration `yaml:"overdue"`
	// Repeat is the wait before an unresolved alert is sent again. The default is 24h, and 0 is never.
	Repeat *time.Duration `yaml:"repeat"`
}

func (a *Alert) validate(known map[string]Destination) error {
	if a == nil {
		return nil
	}
	for _, name := range a.To {
		if _, ok := known[name]; !ok {
			return Under("to", fmt.Errorf("%q is not under alerts%s", name, suggest(name, maps.Keys(known))))
		}
	}
	if len(known) == 0 {
		return errors.New(`has nobody to tell: name a destination under "alerts"`)
	}
	return nil
}
