// Package value holds exact, typed values: how they are encoded in rows, converted between kinds, compared and
// ordered.
//
// A [Value] is a [Kind] and some bytes. For most kinds the bytes are text in a canonical form that the kind's
// constant describes, close to what databases print. Values stay in the text in which they were read, and are parsed
// only when two texts differ. The number and date parsers here are strict; the lenient ones, for text as people
// write it in files, are in reconcile/internal/infer.
//
// The package does no I/O and has no mutable state. It knows nothing of datasets, and every other package may import
// it.
package value
