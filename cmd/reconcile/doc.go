// Command reconcile proves that two tables agree, shows where they do not, and appends what is missing. Run
// "reconcile help" for its commands.
//
// This package turns flags into a [config.Job], hands it to package job or daemon, and prints the report. It owns
// what belongs to the process: the standard streams, signals, the memory limit and the exit status. It also connects
// the database engines and file formats of package dialects to the packages that use them. It compares no rows
// itself.
package main
