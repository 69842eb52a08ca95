// Package watchdog ends a database connection that has stalled.
//
// A deadline cannot tell a dead network from a slow statement. So when a [Socket] has been silent for a while, its
// [Monitor] asks the server, over another connection, whether it is still running that session's statement. The socket
// is closed only if it is not. An engine has its driver connect through [Dial], then calls [Socket.SetMonitor].
//
// The package owns the socket and the monitor's connections. It knows no SQL, and imports nothing of the project.
package watchdog
