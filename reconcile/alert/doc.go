// Package alert decides whether a run of a job, or a problem of the daemon, calls for an alert, and words it. It hands
// alerts to their destinations, with retries. It records what each has received, so that a lasting problem is not
// announced after every run.
//
// It connects to nothing itself: package service makes the destinations, and a [Store] keeps its state. It sees only
// the summaries of a run, so no alert holds a row's key or value.
package alert
