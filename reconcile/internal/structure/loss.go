package structure

import (
	"math"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

const fewerValues = "the target takes fewer values"

// lossOf says in what way b holds less than a, or returns "". It reports false if that is not known.
func lossOf(a, b columnType) (loss string, known bool) {
	alike := a.Engine == b.Engine && a.Native == b.Native && a.Charset == b.Charset && slices.Equal(a.Labels, b.Labels)
	switch {
	case alike, b.Kind == value.Mixed:
		return "", true
	case b.Kind == value.Text, a.Kind == value.Set && b.Kind == value.Set:
		return textLoss(a, b)
	case (a.Kind.Numeric() || a.Kind == value.Bool || a.Kind == value.Bits) && b.Kind.Numeric():
		return numberLoss(a, b), true
	case a.Kind.Dated() && b.Kind.Dated(), a.Kind == value.Time && b.Kind == value.Time:
		return timeLoss(a, b), true
	case a.Kind == b.Kind && (a.Kind == value.Binary || a.Kind == value.Bits):
		return when(shorter(a.Length, b.Length), "the target takes shorter values"), true
	case a.Kind == b.Kind:
		return "", a.Kind != value.Array && a.Kind != value.Other
	}
	return conversionLoss(a, b)
}

// conversionLoss is lossOf for two different kinds.
func conversionLoss(a, b columnType) (loss string, known bool) {
	const uuidBytes = 16
	holdsUUID := a.Kind == value.Text && (a.Length == 32 || a.Length == 36) ||
		a.Kind == value.Binary && a.Length == uuidBytes
	switch {
	case b.Kind == value.UUID && holdsUUID, b.Kind == value.Bool && a.Kind == value.Bits && a.Length == 1,
		a.Kind == value.Bool && b.Kind == value.Bits,
		a.Kind == value.UUID && b.Kind == value.Binary && !shorter(uuidBytes, b.Length),
		a.Kind == value.Text && b.Kind == value.Binary && !shorter(a.Length*utf8.UTFMax, b.Length),
		a.Kind == value.Set && b.Elem == value.Text,
		(a.Kind == value.Set || a.Kind == value.Array) && b.Kind == value.JSON:
		return "", true
	case a.Kind == value.Mixed:
		return "", false
	case b.Kind.Numeric(), b.Kind == value.Bool, a.Kind.Dated() && b.Kind == value.Time:
		return fewerValues, true
	}
	// Text may be all that the source's engine has for such values.
	sure := a.Engine == b.Engine && (a.Kind == value.Text || b.Kind != value.Other && b.Kind != value.Array)
	return when(sure, fewerValues), sure
}

// shorter reports whether the limit b is below a. 0 is no limit, and so is a gigabyte, where most engines stop.
func shorter(a, b int64) bool { return b > 0 && b < 1<<30 && (a == 0 || b < a) }

func textLoss(a, b columnType) (loss string, known bool) {
	if b.Labels != nil {
		lacks := func(label string) bool { return !slices.Contains(b.Labels, label) }
		return when(a.Labels == nil || slices.ContainsFunc(a.Labels, lacks), fewerValues), true
	}
	length, known := textLength(a)
	switch {
	case a.Kind == value.Binary:
		return "the target takes only text", true
	case known && (shorter(length, b.Length) || shorter(textBytes(a, b, length), b.Bytes)):
		return "the target takes shorter text", true
	case (a.Kind == value.Text || a.Kind == value.JSON) && a.Labels == nil && fewerCharacters(a.Charset, b.Charset):
		return "the target takes only the characters of " + b.Charset, true
	}
	return "", known || !shorter(0, b.Length) && !shorter(0, b.Bytes)
}

// textBytes returns the size in b of a's longest text, which has some length, or 0 if there is no limit.
func textBytes(a, b columnType, length int64) (size int64) {
	switch {
	case a.Bytes > 0:
		return a.Bytes
	case a.Kind == value.Text && a.Labels != nil:
		for _, label := range a.Labels {
			size = max(size, int64(len(label)))
		}
		return max(size, 1)
	case a.Kind != value.Text, a.Charset == dataset.CharsetASCII, b.Charset != "" && b.Charset != dataset.CharsetBMP:
		return length
	case a.Charset != "", b.Charset != "":
		return length * (utf8.UTFMax - 1)
	}
	return length * utf8.UTFMax
}

func fewerCharacters(a, b string) bool {
	return b != "" && a != b && a != dataset.CharsetASCII && (a == "" || b != dataset.CharsetBMP)
}

// textLength returns the length of a type's longest value as text, or 0 if there is no limit.
func textLength(t columnType) (length int64, known bool) {
	switch {
	case t.Kind == value.Text && t.Labels != nil:
		for _, label := range t.Labels {
			length = max(length, int64(utf8.RuneCountInString(label)))
		}
		return max(length, 1), true
	case t.Kind == value.Text, t.Kind == value.JSON:
		return t.Length, true
	case t.Kind == value.UUID:
		return 32, true // The hyphens may be left out.
	case t.IntegerBits > 0:
		return int64(wholeDigits(t)), true
	case t.Kind == value.Date:
		return int64(len(time.DateOnly)), true
	}
	return 0, false
}

// magnitudeBits returns the number of bits in the largest value of an integer, a boolean or a string of bits, or 0.
func magnitudeBits(t columnType) int {
	switch {
	case t.Kind == value.Bool:
		return 1
	case t.Kind == value.Bits:
		return int(min(t.Length, math.MaxInt16))
	case t.Unsigned:
		return t.IntegerBits
	}
	return max(t.IntegerBits-1, 0)
}

// wholeDigits returns the number of digits before the point in an exact type's largest value, or a huge one.
func wholeDigits(t columnType) int {
	if bits := magnitudeBits(t); bits > 0 {
		return int(float64(bits)*math.Log10(2)) + 1
	}
	if t.Precision > 0 {
		return t.Precision - t.Scale
	}
	return math.MaxInt16
}

func numberLoss(a, b columnType) string {
	const smaller, rounds = "the target takes smaller numbers", "the target rounds"
	bits := magnitudeBits(a)
	unlimited := bits == 0 && a.Precision == 0
	switch {
	case b.Unsigned && !a.Unsigned && a.Kind.Numeric():
		return "the target takes no negative numbers"
	case b.Kind != value.Number:
		return when(floatRounds(a, b.Kind), rounds)
	case b.Digits > 0:
		exactDecimal := a.Kind == value.Number && a.Digits == 0 && bits == 0
		return when(exactDecimal && (unlimited || a.Precision > b.Digits), rounds)
	case b.IntegerBits == 0 && b.Precision == 0:
		return ""
	case unlimited, a.Scale > b.Scale:
		return rounds
	case b.IntegerBits == 0:
		return when(wholeDigits(a) > wholeDigits(b), smaller)
	case bits > 0:
		return when(bits > magnitudeBits(b), smaller)
	}
	return when(wholeDigits(a) >= wholeDigits(b), smaller)
}

// floatRounds reports whether a float cannot hold every value of a type exactly.
func floatRounds(t columnType, float value.Kind) bool {
	digits := 15
	if float == value.Float32 {
		digits = 7
	}
	if t.Kind == value.Float || t.Kind == value.Float32 {
		return t.Kind.FloatBits() > float.FloatBits()
	}
	return t.Scale > 0 || wholeDigits(t) > digits
}

func timeLoss(a, b columnType) string {
	switch {
	case b.Kind == value.Date:
		return when(a.Kind != value.Date, "the target drops the time of day")
	case a.Scale > b.Scale:
		return "the target keeps fewer decimals of a second"
	}
	return when(b.UnixTime && !a.UnixTime, "the target takes no time before 1970, or far in the future")
}
