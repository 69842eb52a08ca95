// Package alert decides whether a run of a job, or a problem of the daemon, calls for an alert. It sends alerts to
// webhooks and notification services, with retries. It records what each destination has received, so that a lasting
// problem is not announced after every run.
//
// It connects only to the destinations and heartbeat URLs that it is given, and keeps its state through a [Store].
// It sees only the summaries of a run, so no alert holds a row's key or value.
package alert
