// Package report prints results as text, JSON, JSON Lines, CSV, HTML or Markdown. Every format is streamed, so a
// report of any length needs little memory. The package also holds the wording of verdicts and patterns, which the
// history, the dashboard and alerts share.
//
// Text, HTML and Markdown are for people, and say the same things. What they say is worded once, in the methods of
// the types report and pair, and each of the three only lays it out.
//
// It reads only the results that it is given, and writes only to the given writers. It imports no file format: the
// CSV encoder and the creation of files come from the caller, in [Encoders].
package report
