package dataset

import "strings"

// QuoteInAddress spells the name of a table or a schema as it must stand after the # of an address.
func QuoteInAddress(name string) string {
	if !strings.ContainsAny(name, ".@\"`") {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}
