// Package dashboard serves a daemon's pages. Each has a template in web, and a method that reads what it shows.
//
// The server draws every page whole. The script web/static/live.js fetches it again, and changes only what differs.
// Only the page of a table's rows touches a database; the others come from the history.
package dashboard
