// Package metrics serves a daemon's Prometheus metrics. Counters cover this process. Gauges are read from the history
// at each scrape, so they outlive a restart and cover the runs of other processes.
package metrics
