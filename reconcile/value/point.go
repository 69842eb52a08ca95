package value

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"regexp"
	"strconv"
)

// A point in a plane has two forms: PostgreSQL's text, (x,y), and MySQL's bytes.

// pointHeader is SRID 0, then the WKB header of a little-endian point. Two doubles follow.
var pointHeader = []byte{0, 0, 0, 0, 1, 1, 0, 0, 0}

var pointPattern = regexp.MustCompile(`^\(([^,]+),([^,]+)\)$`)

func pointToBinary(text []byte) (Value, bool) {
	match := pointPattern.FindSubmatch(text)
	if match == nil {
		return Value{}, false
	}
	stored := bytes.Clone(pointHeader)
	for _, digits := range match[1:] {
		coordinate, err := strconv.ParseFloat(string(digits), 64)
		if err != nil {
			return Value{}, false
		}
		stored = binary.LittleEndian.AppendUint64(stored, math.Float64bits(coordinate))
	}
	return Value{Binary, stored}, true
}

func pointToText(stored []byte) (Value, bool) {
	doubles, isPoint := bytes.CutPrefix(stored, pointHeader)
	if !isPoint || len(doubles) != 16 {
		return Value{}, false
	}
	x, y := binary.LittleEndian.Uint64(doubles), binary.LittleEndian.Uint64(doubles[8:])
	return Value{Other, fmt.Appendf(nil, "(%v,%v)", math.Float64frombits(x), math.Float64frombits(y))}, true
}
