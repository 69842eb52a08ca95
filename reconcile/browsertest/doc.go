// Package browsertest starts Chromium for the tests of the HTML report and of the dashboard.
package browsertest
