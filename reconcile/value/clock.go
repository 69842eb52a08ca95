package value

import "bytes"

// clock is a time of day as people write one: 9:05, 09:05:00.25, 9:05 PM or 09:05:00+02:00.
type clock struct {
	hour, minute, second int
	decimals             []byte
	// offset is in minutes east of UTC.
	offset int
	zoned  bool
}

func (c *clock) scan(text []byte) bool {
	switch {
	case len(text) >= 5 && text[2] == ':':
		c.hour, c.minute, text = twoDigits(text), twoDigits(text[3:]), text[5:]
	case len(text) >= 4 && text[1] == ':' && text[0]-'0' <= 9:
		c.hour, c.minute, text = int(text[0]-'0'), twoDigits(text[2:]), text[4:]
	default:
		return false
	}
	if len(text) >= 3 && text[0] == ':' {
		c.second, text = twoDigits(text[1:]), text[3:]
		if len(text) > 1 && (text[0] == '.' || text[0] == ',') {
			size := leadingDigits(text[1:])
			c.decimals, text = text[1:1+size], text[1+size:]
		}
	}
	return c.hour|c.minute|c.second >= 0 && c.hour < 24 && c.minute < 60 && c.second < 60 && len(c.decimals) <= 9 &&
		(len(text) == 0 || c.scanSuffix(text))
}

// scanSuffix reads AM or PM, and then a zone.
func (c *clock) scanSuffix(text []byte) bool {
	text = bytes.TrimSpace(text)
	if len(text) >= 2 && text[1]|0x20 == 'm' && (text[0]|0x20 == 'a' || text[0]|0x20 == 'p') {
		if c.hour == 0 || c.hour > 12 {
			return false
		}
		if c.hour %= 12; text[0]|0x20 == 'p' {
			c.hour += 12
		}
		text = bytes.TrimSpace(text[2:])
	}
	if c.zoned = len(text) > 0; !c.zoned || string(text) == "Z" {
		return true
	}
	if text = bytes.TrimPrefix(bytes.TrimPrefix(text, []byte("UTC")), []byte("GMT")); len(text) == 0 {
		return true
	}
	if len(text) < 3 || text[0] != '+' && text[0] != '-' {
		return false
	}
	hours, minutes := twoDigits(text[1:]), 0
	if rest := bytes.TrimPrefix(text[3:], []byte(":")); len(rest) == 2 {
		minutes = twoDigits(rest)
	} else if len(text) > 3 {
		return false
	}
	if c.offset = hours*60 + minutes; text[0] == '-' {
		c.offset = -c.offset
	}
	return hours|minutes >= 0 && hours < 24 && minutes < 60
}

func (c *clock) midnight() bool {
	return c.hour|c.minute|c.second|c.offset == 0 && len(bytes.TrimRight(c.decimals, "0")) == 0
}

// appendTo appends the spelling of a Time.
func (c *clock) appendTo(dst []byte) []byte {
	dst = appendSeconds(dst, c.hour, c.minute, c.second)
	if len(c.decimals) > 0 {
		dst = append(append(dst, '.'), c.decimals...)
	}
	return dst
}

func appendSeconds(dst []byte, hour, minute, second int) []byte {
	return appendTwoDigits(append(appendTwoDigits(append(appendTwoDigits(dst, hour), ':'), minute), ':'), second)
}

// twoDigits returns the number that the first two bytes spell, or -1.
func twoDigits(b []byte) int {
	if tens, units := b[0]-'0', b[1]-'0'; tens <= 9 && units <= 9 {
		return int(tens)*10 + int(units)
	}
	return -1
}

func appendTwoDigits(dst []byte, n int) []byte { return append(dst, '0'+byte(n)/10, '0'+byte(n)%10) }
