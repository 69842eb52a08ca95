package ascii

import "bytes"

// IsDigit reports whether c is one of 0 to 9.
func IsDigit(c byte) bool { return c-'0' <= 9 }

// LeadingDigits returns the number of digits at the start of text.
func LeadingDigits(text []byte) int {
	i := 0
	for i < len(text) && text[i]-'0' <= 9 {
		i++
	}
	return i
}

// TwoDigits returns the number in the first two bytes of text, or -1 unless both are digits.
func TwoDigits(text []byte) int {
	tens, units := text[0]-'0', text[1]-'0'
	if tens <= 9 && units <= 9 {
		return int(tens)*10 + int(units)
	}
	return -1
}

// AppendTwoDigits appends a number from 0 to 99, with a leading zero if it is below 10.
func AppendTwoDigits(dst []byte, n int) []byte { return append(dst, '0'+byte(n)/10, '0'+byte(n)%10) }

// AppendDate appends YYYY-MM-DD. The year must be from 0 to 9999.
func AppendDate(dst []byte, year, month, day int) []byte {
	dst = AppendTwoDigits(AppendTwoDigits(dst, year/100), year%100)
	dst = AppendTwoDigits(append(dst, '-'), month)
	return AppendTwoDigits(append(dst, '-'), day)
}

// AppendClock appends HH:MM:SS. Each part must be from 0 to 99.
func AppendClock(dst []byte, hour, minute, second int) []byte {
	return AppendTwoDigits(append(AppendTwoDigits(append(AppendTwoDigits(dst, hour), ':'), minute), ':'), second)
}

// TrimSpace is [bytes.TrimSpace], but faster for text that starts and ends with a visible ASCII character.
func TrimSpace(text []byte) []byte {
	if len(text) > 0 && text[0]-'!' < 94 && text[len(text)-1]-'!' < 94 {
		return text
	}
	return bytes.TrimSpace(text)
}
