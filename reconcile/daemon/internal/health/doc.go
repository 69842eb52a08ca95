// Package health watches a daemon's state folder. It logs and announces a fault once, and again its end, and moves the
// history to a folder that has been put in the place of a lost one.
package health
