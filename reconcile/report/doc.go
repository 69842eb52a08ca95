// Package report prints results as text, JSON, JSON Lines, CSV, HTML or Markdown. Every format is streamed, so a
// report of any length needs little memory.
//
// Under internal, package view decides what a report says, and a package for each format lays that out.
//
// It reads only the results that it is given, and writes only to the given writers. It imports no file format: the
// CSV encoder and the creation of files come from the caller, in [Encoders].
package report
