// Package access decides who may read from a daemon, and who may act.
//
// Reading needs the configured token, or without one a request to loopback. Seeing values and acting need the action
// token, or a session that was begun with it. No request that changes something may come from another site's page.
package access
