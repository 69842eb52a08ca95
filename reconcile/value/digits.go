package value

import (
	"encoding/binary"
	"math/bits"
)

// The functions here look at eight bytes of text at once, as a word with the first byte lowest.
const eachByte = 0x0101010101010101

// wordOf returns up to eight bytes of text, which must not be empty, followed by zeros.
func wordOf(text []byte) uint64 {
	switch n := uint(len(text)); {
	case n >= 8:
		return binary.LittleEndian.Uint64(text)
	case n >= 4:
		return uint64(binary.LittleEndian.Uint32(text)) | uint64(binary.LittleEndian.Uint32(text[n-4:]))<<(8*(n-4)&63)
	default:
		return uint64(text[0]) | uint64(text[n/2])<<(8*(n/2)&63) | uint64(text[n-1])<<(8*(n-1)&63)
	}
}

// nonDigits sets the high bit of each byte that is no digit. After a byte that is not ASCII, it may set others.
func nonDigits(word uint64) uint64 {
	word ^= '0' * eachByte
	return (word + (0x7F-9)*eachByte | word) & (0x80 * eachByte)
}

// firstMarked returns the position of the first byte with a bit set, or 8.
func firstMarked(marks uint64) int { return bits.TrailingZeros64(marks) / 8 }

const noPairs = 1<<64 - 1

// pairsOf matches a word against a pattern, whose zeros stand for any digit and whose other bytes the mask covers.
// Each byte of the result is the number that the two from that place on spell. It is noPairs if they do not match.
func pairsOf(word, pattern, mask uint64) uint64 {
	if word ^= pattern; word&mask|nonDigits(word^'0'*eachByte) != 0 {
		return noPairs
	}
	return word*10 + word>>8
}
