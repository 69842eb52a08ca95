// Package recordertest gives the tests of recorded runs a configuration, a state folder, a database and a webhook.
package recordertest
