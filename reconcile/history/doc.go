// Package history stores what must outlive a process: past runs, the differences that they found and those that were
// accepted, how far each schedule has got, and what each alert destination has been told.
//
// It touches only the state folder, which holds one SQLite database, a token and some lock files. Several
// processes may use the same folder at once.
package history
