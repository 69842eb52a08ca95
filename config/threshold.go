package config

import (
	"fmt"
	"strconv"
	"strings"
)

// Threshold is a number of rows, or a share of them if Percent is above 0.
type Threshold struct {
	Rows    int64
	Percent float64
}

// UnmarshalText reads a number such as 100, or a share such as 0.5%.
func (t *Threshold) UnmarshalText(text []byte) error {
	if digits, isShare := strings.CutSuffix(string(text), "%"); isShare {
		percent, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
		if err == nil && percent >= 0 && percent <= 100 {
			*t = Threshold{Percent: percent}
			return nil
		}
	} else if rows, err := strconv.ParseUint(strings.ReplaceAll(digits, "_", ""), 10, 63); err == nil {
		*t = Threshold{Rows: int64(rows)}
		return nil
	}
	return fmt.Errorf("want a number of rows, or a share from 0%% to 100%%, not %q", text)
}
