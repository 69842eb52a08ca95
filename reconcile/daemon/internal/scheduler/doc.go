// Package scheduler starts a daemon's runs: when they are due, or on request. It lets one run of a job go at a time,
// and max_jobs in all, announces a run that is overdue, and tells how each job stands.
package scheduler
