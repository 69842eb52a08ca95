// Bench times bin/reconcile and other tools on the same generated data, checks every answer, and prints a Markdown
// table with a line for each benchmark. The tools of a line run alternately, so that a change in the machine's load
// affects them alike. The other tools are called peers.
//
// It starts its own database servers, and writes to a temporary folder and to the one given by -dir. If the
// RECONCILE_TEST_* variables point at running servers, it uses those instead, and leaves its data in them for the
// next run.
package main
