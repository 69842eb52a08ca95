// Package dialecttest gives tests real databases, and holds the conformance
// suite that every kind of dataset passes.
//
// [New] returns a fresh database on a server that the test binary shares.
// [Start] returns a private server, [NewProxy] a faulty network and
// [DB.Bouncer] a connection pooler. Servers listen on loopback only, and are
// stopped and removed however the test binary ends, with no TestMain.
//
// For each of POSTGRES, MARIADB and MYSQL, RECONCILE_TEST_<ENGINE> is the URL of
// an existing server to share, and RECONCILE_TEST_<ENGINE>_BIN the folder of the
// programs to start one with. An engine that cannot be had is skipped, and
// fails the test when CI=true.
package dialecttest
