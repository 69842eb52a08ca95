// Package jsonreport streams reports, and the records and conflicts of a compare job, as JSON or JSON Lines.
package jsonreport
