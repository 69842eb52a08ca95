// Package job runs one [config.Job] and returns its [reconcile.Result]. It takes the job through these packages, under
// internal, hands the pairs to package reconcile, and writes the job's report:
//
//	settings   turns the job's settings into options
//	address    resolves addresses to files and tables
//	members    repeats a job that has for_each
//	tables     pairs the tables of whole databases
//	globs      finds and checks the matches of a glob among the sources
//	open       owns the connection pools, and opens datasets
//	statedir   owns the job's files in the state folder
//	compare    runs a set operation or a merge
//
// None of them imports a database engine or a file format: they open datasets and create files only through the
// functions of a [Runner].
package job
