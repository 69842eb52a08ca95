// Package markdownreport lays out a report in GitHub Flavored Markdown, short enough for a comment on a pull request.
package markdownreport
