// Package sizer adapts the size of key ranges, statements and write batches to how the earlier ones went, so that each
// takes a server about half a second.
//
// It is arithmetic only, and imports nothing of the project.
package sizer
