package recorder

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"go.uber.org/zap"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/alert"
	"github.com/reconcile/reconcile/reconcile/alert/service"
	"github.com/reconcile/reconcile/reconcile/history"
)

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
			destinations, err = service.Webhook(name, entry.Webhook.Reveal(), entry.Secret.Reveal())
		default:
			destinations, err = service.Parse(name, entry.Notify.Reveal())
		}
		if err != nil {
			return nil, cfg.At("alerts."+name+"."+key, err)
		}
		all = append(all, destinations...)
	}
	return all, nil
}

// Rule returns when a job alerts, and whom.
func (r *Recorder) Rule(j *config.Job) alert.Rule {
	if j.Alert == nil {
		return alert.Rule{}
	}
	rule := alert.Rule{
		Above: j.Alert.Above.Rows, AbovePercent: j.Alert.Above.Percent,
		Repeat: *cmp.Or(j.Alert.Repeat, new(config.DefaultRepeat)),
	}
	for _, destination := range r.destinations {
		if uses(j, destination) {
			rule.To = append(rule.To, destination)
		}
	}
	return rule
}

// announce sends the alert that a run calls for, and the job's heartbeat.
func (r *Recorder) announce(j *config.Job, run history.Run, result *reconcile.Result) {
	outcome := alert.Run{
		Job: run.Job, ID: run.ID, Started: run.Started, LeftOut: run.LeftOut, Commands: r.Commands(j, run),
		Keys: map[string]reconcile.KeySamples{},
	}
	if run.ID != 0 {
		outcome.URL = r.link(fmt.Sprint("/runs/", run.ID))
	}
	for _, pair := range result.Pairs {
		outcome.Pairs = append(outcome.Pairs, pair.Shareable())
		outcome.Keys[pair.Name] = pair.KeySamples()
	}
	r.notifier.Notify(r.Rule(j), outcome)
	if err := r.Config.Unset(config.InHeartbeats, run.Job); err != nil {
		r.log.Error("no heartbeat is sent", zap.String("job", run.Job), zap.Error(err))
	} else if j.Heartbeat != "" && run.Completed() {
		r.notifier.Heartbeat(run.Job, service.Heartbeat(j.Heartbeat.Reveal()))
	}
}

// Announce tells of a problem that no run reports, with a link to the dashboard. A job's problem goes to the job's
// destinations, and any other to every destination that a job uses. Those that know of it are not told again.
func (r *Recorder) Announce(problem alert.Problem) {
	if problem.Job == "" {
		problem.URL = r.link("/")
		r.notifier.NotifyProblem(stateRule(r.Config, r.destinations), problem)
	} else if j := r.Config.Jobs[problem.Job]; j != nil {
		problem.URL = r.link("/jobs/" + url.PathEscape(j.Name))
		r.notifier.NotifyProblem(r.Rule(j), problem)
	}
}

// stateRule is for a fault of the state folder, which goes to every destination that a job uses.
func stateRule(cfg *config.Config, destinations []alert.Destination) alert.Rule {
	rule := alert.Rule{Repeat: config.DefaultRepeat}
	for _, destination := range destinations {
		if slices.ContainsFunc(cfg.JobList(), func(j *config.Job) bool { return uses(j, destination) }) {
			rule.To = append(rule.To, destination)
		}
	}
	return rule
}

func uses(j *config.Job, destination alert.Destination) bool {
	return j.Alert != nil && (j.Alert.To == nil || slices.Contains(j.Alert.To, destination.Name))
}

// link is the address of a page of the dashboard, or "" if that is not known.
func (r *Recorder) link(path string) string {
	if r.Config.PublicURL == "" {
		return ""
	}
	return strings.TrimSuffix(r.Config.PublicURL, "/") + path
}
