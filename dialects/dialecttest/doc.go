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
// fails the test when CI=true. The flag -short skips every test that needs a
// server or another program.
//
// The conformance suite is [ConformReading] for any dataset, and [ConformTable]
// for the table of a database. It starts no server:
//
//	conform.go, conformtable.go   the checks
//	fixture.go, samples.go        the tables and values that they use, and how to load those into a database
//	read.go                       helpers for an adapter's own tests
//
// The other files are the test servers:
//
//	db.go                     a database for one test
//	engine.go, recipes.go     how each engine is started and spoken to
//	server.go, sandbox.go     a server's process and folder
//	template.go               the cached empty data folders
//	port.go                   ports that stay free until a server binds them
//	program.go, inputs.go     where programs are found, and the files that they read
//	proxy.go, bouncer.go      a faulty network, and a connection pooler
//	replica.go, trino.go      replicas, and a Trino cluster
//	certificate.go            certificates for TLS
package dialecttest
