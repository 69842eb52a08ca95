// Package codec is what the file formats share: the [Reader] and [Encoder] interfaces that each implements, the
// [Source] through which it opens its file, and the limits on size that it must enforce.
//
// It reads the file that a Source names, and writes nothing. It knows no format, and must import none.
package codec
