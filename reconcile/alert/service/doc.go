// Package service turns the address of a webhook, a notification service or a heartbeat into destinations of alerts.
//
// Slack, Teams, PagerDuty, Telegram and e-mail have a file each, and get their published formats. The other services go
// through shoutrrr. Every failure is reported, with whether a retry can help, and no error shows a secret.
package service
