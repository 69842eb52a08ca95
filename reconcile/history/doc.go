// Package history stores what must outlive a process: past runs, how far each schedule has got, and what each alert
// destination has been told.
//
// It touches only the state folder, which holds one SQLite database and some lock files. Several processes may use
// the same folder at once.
package history
