package infer

import (
	"bytes"

	"github.com/reconcile/reconcile/reconcile/internal/ascii"
)

// parsedClock is a time of day as people write one: 9:05, 09:05:00.25, 9:05 PM or 09:05:00+02:00.
type parsedClock struct {
	hour, minute, second int
	decimals             []byte
	// offset is in minutes east of UTC.
	offset  int
	hasZone bool
}

// parse reports whether the whole of text is a time of day. c must be the zero value.
func (c *parsedClock) parse(text []byte) bool {
	switch {
	case len(text) >= 5 && text[2] == ':':
		c.hour, c.minute, text = ascii.TwoDigits(text), ascii.TwoDigits(text[3:]), text[5:]
	case len(text) >= 4 && text[1] == ':' && ascii.IsDigit(text[0]):
		c.hour, c.minute, text = int(text[0]-'0'), ascii.TwoDigits(text[2:]), text[4:]
	default:
		return false
	}
	if len(text) >= 3 && text[0] == ':' {
		c.second, text = ascii.TwoDigits(text[1:]), text[3:]
		if len(text) > 1 && (text[0] == '.' || text[0] == ',') {
			size := ascii.LeadingDigits(text[1:])
			c.decimals, text = text[1:1+size], text[1+size:]
		}
	}
	inRange := c.hour|c.minute|c.second >= 0 && c.hour < 24 && c.minute < 60 && c.second < 60 && len(c.decimals) <= 9
	return inRange && (len(text) == 0 || c.parseSuffix(text))
}

// parseSuffix reads what may follow the seconds: AM or PM, and then a time zone.
func (c *parsedClock) parseSuffix(text []byte) bool {
	text = bytes.TrimSpace(text)
	if len(text) >= 2 && text[1]|0x20 == 'm' && (text[0]|0x20 == 'a' || text[0]|0x20 == 'p') {
		if c.hour == 0 || c.hour > 12 {
			return false
		}
		c.hour %= 12
		if text[0]|0x20 == 'p' {
			c.hour += 12
		}
		text = bytes.TrimSpace(text[2:])
	}
	c.hasZone = len(text) > 0
	return !c.hasZone || c.parseZone(text)
}

// parseZone reads Z, UTC or GMT, or an offset such as +02, +0200, +02:00 or UTC+02:00.
func (c *parsedClock) parseZone(text []byte) bool {
	if string(text) == "Z" {
		return true
	}
	text = bytes.TrimPrefix(bytes.TrimPrefix(text, []byte("UTC")), []byte("GMT"))
	if len(text) == 0 {
		return true
	}
	if len(text) < 3 || text[0] != '+' && text[0] != '-' {
		return false
	}
	hours, minutes := ascii.TwoDigits(text[1:]), 0
	rest := bytes.TrimPrefix(text[3:], []byte(":"))
	if len(rest) == 2 {
		minutes = ascii.TwoDigits(rest)
	} else if len(text) > 3 {
		return false
	}
	c.offset = hours*60 + minutes
	if text[0] == '-' {
		c.offset = -c.offset
	}
	return hours|minutes >= 0 && hours < 24 && minutes < 60
}

func (c *parsedClock) isMidnight() bool {
	return c.hour|c.minute|c.second|c.offset == 0 && len(bytes.TrimRight(c.decimals, "0")) == 0
}

// appendTo appends the time as HH:MM:SS, with its decimals as they were written.
func (c *parsedClock) appendTo(dst []byte) []byte {
	dst = ascii.AppendClock(dst, c.hour, c.minute, c.second)
	if len(c.decimals) > 0 {
		dst = append(append(dst, '.'), c.decimals...)
	}
	return dst
}
