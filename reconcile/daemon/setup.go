package daemon

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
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

// Destinations returns the recipients of the configuration's alerts, in order of name. It connects to none.
func Destinations(cfg *config.Config) ([]alert.Destination, error) {
	var all []alert.Destination
	for _, name := range slices.Sorted(maps.Keys(cfg.Alerts)) {
		var destinations []alert.Destination
		entry, key, err := cfg.Alerts[name], "notify", cfg.Unset(config.InAlerts, name)
		switch {
		case err != nil:
			destinations, err = []alert.Destination{alert.Unusable(name, err)}, nil
		case entry.Webhook != "":
			key = "webhook"
			destinations, err = alert.Webhook(name, entry.Webhook.Reveal(), entry.Secret.Reveal())
		default:
			destinations, err = alert.Service(name, entry.Notify.Reveal())
		}
		if err != nil {
			return nil, cfg.At("alerts."+name+"."+key, err)
		}
		all = append(all, destinations...)
	}
	return all, nil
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
	rule := alert.Rule{
		Above: j.Alert.Above.Rows, AbovePercent: j.Alert.Above.Percent,
		Repeat: *cmp.Or(j.Alert.Repeat, new(config.DefaultRepeat)),
	}
	for _, destination := range s.destinations {
		if j.Alert.To == nil || slices.Contains(j.Alert.To, destination.Name) {
			rule.To = append(rule.To, destination)
		}
	}
	return rule
}

// daemonRule is for problems that belong to no job. They go to every destination that a job alerts.
func (s *setup) daemonRule() alert.Rule {
	used := map[string]bool{}
	for _, j := range s.Config.Jobs {
		for _, destination := range s.rule(j).To {
			used[destination.Name] = true
		}
	}
	unused := func(destination alert.Destination) bool { return !used[destination.Name] }
	return alert.Rule{To: slices.DeleteFunc(slices.Clone(s.destinations), unused), Repeat: config.DefaultRepeat}
}

// link is the address of a page of the dashboard, or "" if that is not known.
func (s *setup) link(path string) string {
	if s.Config.PublicURL == "" {
		return ""
	}
	return strings.TrimSuffix(s.Config.PublicURL, "/") + path
}

func jobPath(name string) string { return "/jobs/" + url.PathEscape(name) }
func runPath(id int64) string    { return fmt.Sprint("/runs/", id) }

func (s *setup) listen() string { return cmp.Or(s.Config.Listen, config.DefaultListen) }
