// Package state holds what one run leaves to the next: the checkpoint of an unfinished pass, and the marks of an
// incremental job. A pass is one way through a pair, which may take several runs.
//
// A [Store] is one JSON document, and gives each pair a [Slot]. The package touches no file: the caller says how the
// document is saved. Losing it costs only a full run.
package state
