// Package members makes the members of a job that has for_each: one copy of its settings for each combination of
// values. It refuses members that would undo each other's work, and tells package reconcile how they share a target.
//
// It lists databases, schemas and tables, and describes tables. It reads no row, and runs no member.
package members
