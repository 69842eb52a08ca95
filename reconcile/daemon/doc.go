// Package daemon keeps a configuration's jobs running on their schedules, and serves what they find.
//
// It loads and reloads the configuration, and starts and stops its parts. Under internal, scheduler starts the runs and
// health watches the state folder; api, dashboard and metrics answer the requests that package access admits.
package daemon
