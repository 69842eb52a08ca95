package value_test

import (
	"testing"

	"github.com/reconcile/reconcile/reconcile/value"
)

func TestCoerce(t *testing.T) {
	var (
		tiny     = value.Type{Kind: value.Number, IntegerBits: 8}
		unsigned = value.Type{Kind: value.Number, IntegerBits: 64, Unsigned: true}
		money    = value.Type{Kind: value.Number, Precision: 4, Scale: 2}
		millis   = value.Type{Kind: value.Timestamp, Scale: 3}
		short    = value.Type{Kind: value.Text, Length: 2}
	)
	const refused = "refused"
	for _, c := range []struct {
		column      value.Type
		kind        value.Kind
		given, want string
	}{
		{tiny, value.Number, "127", "127"},
		{tiny, value.Number, "128", refused},
		{tiny, value.Number, "-128", "-128"},
		{tiny, value.Number, "7.00", "7"},
		{tiny, value.Float, "1e2", "100"},
		{tiny, value.Float, "NaN", refused},
		{tiny, value.Number, "1e99999", refused},
		{tiny, value.Bool, "true", "1"},
		{tiny, value.Text, "007", refused},
		{unsigned, value.Number, "18446744073709551615", "18446744073709551615"},
		{unsigned, value.Number, "-1", refused},
		{money, value.Number, "99.99", "99.99"},
		{money, value.Number, "99.995", refused},
		{money, value.Number, "1.2350", "1.24"},
		{money, value.Number, "-0.001", "0.00"},
		{money, value.Number, "100", refused},
		{value.Type{Kind: value.Float32}, value.Number, "16777217", "16777216"},
		{value.Type{Kind: value.Float32}, value.Float, "1e300", refused},
		{millis, value.Timestamp, "2024-01-15 10:00:00.123456", "2024-01-15 10:00:00.123"},
		{millis, value.Date, "2024-01-15", "2024-01-15 00:00:00"},
		{short, value.Text, "日本", "日本"},
		{short, value.Text, "ab ", refused},
		{short, value.Binary, "\xff", refused},
	} {
		held, err := c.column.Coerce(value.Of(c.kind, c.given))
		got := string(held.Bytes)
		if (err != nil) != (c.want == refused) || err == nil && got != c.want {
			t.Errorf("%+v holds %q as %q, %v; want %s", c.column, c.given, got, err, c.want)
		}
	}
}
