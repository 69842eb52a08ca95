package ascii

import (
	"encoding/binary"
	"math/bits"
)

// The functions in this file test eight bytes of text at once. They hold the bytes in a uint64, called a word,
// with the first byte in the lowest bits.

// EachByte is the factor that turns a byte into a word with that byte in all eight places.
const EachByte = 0x0101010101010101

// Word returns the first eight bytes of text, padded with zero bytes if it is shorter. text must not be empty.
func Word(text []byte) uint64 {
	n := uint(len(text))
	switch {
	case n >= 8:
		return binary.LittleEndian.Uint64(text)
	case n >= 4:
		return uint64(binary.LittleEndian.Uint32(text)) | uint64(binary.LittleEndian.Uint32(text[n-4:]))<<(8*(n-4)&63)
	default:
		return uint64(text[0]) | uint64(text[n/2])<<(8*(n/2)&63) | uint64(text[n-1])<<(8*(n-1)&63)
	}
}

// NonDigits returns a word with the high bit set in each byte that is not a digit.
// After a byte that is not ASCII, it may also mark digits.
func NonDigits(word uint64) uint64 {
	word ^= '0' * EachByte
	return (word + (0x7F-9)*EachByte | word) & (0x80 * EachByte)
}

// FirstMarked returns the position of the first byte of marks that is not zero, or 8 if there is none.
func FirstMarked(marks uint64) int { return bits.TrailingZeros64(marks) / 8 }

// NoMatch is what [DigitPairs] returns for a word that does not match the pattern.
const NoMatch = 1<<64 - 1

// DigitPairs matches a word against a pattern such as "0000-00-", in which '0' stands for any digit. mask has
// 0xFF in the places of the pattern's other characters, which must match exactly. Byte i of the result is the
// two-digit number that starts at place i.
func DigitPairs(word, pattern, mask uint64) uint64 {
	word ^= pattern
	if word&mask|NonDigits(word^'0'*EachByte) != 0 {
		return NoMatch
	}
	return word*10 + word>>8
}
