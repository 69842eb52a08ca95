// Package undo keeps the file of an undo script, with its newest transaction first and safe against the end of the
// process at any moment.
//
// It takes each transaction as bytes, and imports nothing of the project.
package undo
