// Package mapping pairs the columns of several datasets, and decides when two rows are equal.
//
// A [Mapping] owns all that is known of the columns: their position on each [Side], the key, the masks, the terms on
// which values are compared, and the types of a file's text. [Comparer] is the one judge of equality. Digests, hash
// matches and clusters only spare it work.
//
// It asks datasets for their schemas, and never for rows.
package mapping
