// Package hashmatch is a hash join that finds the records which two files hold byte for byte, so that those need
// not be decoded or sorted.
//
// Records are divided among partitions by a hash of their key. In a [Partition], a record waits until the other file
// brings the same hash. If the two have the same bytes they are a match, and otherwise both go to the [Output] as
// unmatched. A partition moves to a temporary file when the memory budget runs out.
//
// It sees only bytes and hashes, and never decides that rows differ. Package load drives it.
package hashmatch
