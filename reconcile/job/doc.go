// Package job runs one [config.Job] and returns its [reconcile.Result]. It resolves addresses to files and tables,
// pairs the tables of whole databases, turns the job's settings into the options of package reconcile, and writes
// the job's output.
//
// It owns the connection pools of a run, and closes them when the run ends. It imports no database engine or file
// format: it opens datasets and creates files only through the functions of its [Runner]. By itself it only reads
// password files, runs password commands and checks whether paths exist.
package job
