// Package api serves a daemon's JSON API, its health check and the sign-in. The dashboard's pages read their requests
// through it too, so both take the same parameters and give the same errors.
package api
