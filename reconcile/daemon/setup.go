package daemon

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile/alert"
	"github.com/reconcile/reconcile/reconcile/job"
)

// setup is one loaded configuration, ready for use. It never changes: a reload makes another.
type setup struct {
	*job.Runner
	destinations []alert.Destination
}

func newSetup(jobs *job.Runner) (*setup, error) {
	destinations, err := Destinations(jobs.Config)
	return &setup{jobs, destinations}, err
}

// Destinations returns the entries of the configuration's alerts, in order of name. It connects to none.
func Destinations(cfg *config.Config) ([]alert.Destination, error) {
	var destinations []alert.Destination
	for _, name := range slices.Sorted(maps.Keys(cfg.Alerts)) {
		entry := cfg.Alerts[name]
		if entry.Webhook != "" {
			destinations = append(destinations, alert.Webhook(name, entry.Webhook.Reveal(), entry.Secret.Reveal()))
			continue
		}
		destination, err := alert.Shoutrrr(name, entry.Notify.Reveal())
		if err != nil {
			return nil, cfg.At("alerts."+name+".notify", err)
		}
		destinations = append(destinations, destination)
	}
	return destinations, nil
}

// SendTestAlerts tries each destination once, all at the same time, and returns the outcomes in their order.
func SendTestAlerts(ctx context.Context, destinations []alert.Destination) []error {
	outcomes := make([]error, len(destinations))
	var sends sync.WaitGroup
	for i, destination := range destinations {
		sends.Go(func() { outcomes[i] = destination.Send(ctx, alert.TestEvent()) })
	}
	sends.Wait()
	return outcomes
}

func (s *setup) rule(j *config.Job) alert.Rule {
	if j.Alert == nil {
		return alert.Rule{}
	}
	rule := alert.Rule{Above: j.Alert.Above, Repeat: *cmp.Or(j.Alert.Repeat, new(config.DefaultRepeat))}
	for _, destination := range s.destinations {
		if j.Alert.To == nil || slices.Contains(j.Alert.To, destination.Name) {
			rule.To = append(rule.To, destination)
		}
	}
	return rule
}

// link is the address of a run's page, or "" if the dashboard's is not known.
func (s *setup) link(run int64) string {
	if s.Config.PublicURL == "" || run == 0 {
		return ""
	}
	return fmt.Sprintf("%s/runs/%d", strings.TrimSuffix(s.Config.PublicURL, "/"), run)
}

func (s *setup) listen() string { return cmp.Or(s.Config.Listen, config.DefaultListen) }
