package config

import (
	"encoding"
	"fmt"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"time"
)

// scalar sets a field from a single value, after expanding environment variables in it. The errors made here quote
// the value as written, so that they do not reveal what a variable holds.
func (d *decoder) scalar(written string, into reflect.Value) error {
	text, err := expand(written)
	if err != nil {
		return err
	}
	switch field := into.Addr().Interface().(type) {
	case encoding.TextUnmarshaler:
		return field.UnmarshalText([]byte(text))
	case *Path:
		if text != "" && !filepath.IsAbs(text) {
			text = filepath.Join(d.config.Dir, text)
		}
		*field = Path(text)
	case *time.Duration:
		*field, err = parseDuration(text)
		if err != nil || *field < 0 {
			return fmt.Errorf("want a duration such as 30s, 2h or 7d, not %q", written)
		}
	case *bool:
		*field, err = parseBool(text)
		if err != nil {
			return fmt.Errorf("want true or false, not %q", written)
		}
	case *int, *int64:
		n, err := strconv.ParseUint(strings.ReplaceAll(text, "_", ""), 10, into.Type().Bits()-1)
		if err != nil {
			return fmt.Errorf("want a whole number that is not negative, not %q", written)
		}
		into.SetInt(int64(n))
	default:
		if into.Kind() != reflect.String {
			return fmt.Errorf("want %s", expectedShape(into))
		}
		into.SetString(text)
	}
	return nil
}

// parseDuration is [time.ParseDuration], but also accepts a whole number of 24-hour days, such as 7d.
func parseDuration(text string) (time.Duration, error) {
	if count, isDays := strings.CutSuffix(text, "d"); isDays {
		days, err := strconv.ParseUint(count, 10, 16)
		return time.Duration(days) * 24 * time.Hour, err
	}
	return time.ParseDuration(text)
}

// parseBool is [strconv.ParseBool], but also accepts yes, no, on and off, as YAML 1.1 does.
func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "yes", "on":
		return true, nil
	case "no", "off":
		return false, nil
	}
	return strconv.ParseBool(text)
}
