package config

import (
	"errors"
	"fmt"
	"maps"
	"time"
)

// Daemon holds the top-level keys that only the daemon reads.
type Daemon struct {
	// Listen is the address of the dashboard, the metrics and the API.
	Listen string `yaml:"listen"`
}

func (c *Config) validateDaemon() error { return nil }

// Destination is a place that alerts go to.
type Destination struct {
	// Webhook is a URL that gets a JSON POST.
	Webhook Secret `yaml:"webhook"`
	// Notify is a shoutrrr URL: Slack, Teams, e-mail and others.
	Notify Secret `yaml:"notify"`
}

func (d Destination) validate() error {
	if (d.Webhook == "") == (d.Notify == "") {
		return errors.New(`needs one of "webhook" and "notify"`)
	}
	return nil
}

// Alert says when a job alerts, and whom.
type Alert struct {
	// To names entries of alerts.
	To []string `yaml:"to"`
	// Above is the most drift left after writing that raises no alert. Errors always do.
	Above int64 `yaml:"above"`
	// Repeat is the wait before an unresolved alert is sent again.
	Repeat time.Duration `yaml:"repeat"`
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
	return nil
}
