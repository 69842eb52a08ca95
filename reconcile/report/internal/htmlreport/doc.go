// Package htmlreport lays out a report as one page that needs no other file, runs no script and prints in full.
package htmlreport
