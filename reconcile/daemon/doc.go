// Package daemon runs jobs on their schedules or on request, records and announces each run, accepts the differences
// that a run has found, and serves the metrics, the API and the dashboard.
//
// A [Manual] does the same for a command, and may work beside a daemon. Only a recorded run, and the reading of its
// differences, touches a database; pages and metrics come from the history.
package daemon
