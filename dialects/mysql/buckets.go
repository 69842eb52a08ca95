package mysql

import (
	"crypto/rand"
	"fmt"
	"strconv"
	"strings"

	"github.com/reconcile/reconcile/dialects/sqltable"
)

var _ sqltable.BucketDigester = dialect{}

// BucketDigests hashes a random text in place of a row that may be past max_allowed_packet, where functions give NULL
// with no error, or that has a NULL in a column that is declared NOT NULL. The other side has no such row, so the
// bucket is fetched.
func (dialect) BucketDigests(v *sqltable.View, spec sqltable.DigestSpec, bucket, rows string) string {
	cells := []string{"_binary'" + spec.Salt + "'"}
	for i, c := range v.Columns {
		cells = append(cells, cell(c, spec.Renderings[i], spec))
	}
	row := "CONCAT(" + strings.Join(cells, ", "+binarySeparator(spec.Separator)+", ") + ")"
	if fixed, measured := rowSize(v.Columns); measured != zeroSize {
		row = fmt.Sprintf("IF(%d + %d * (%s) < @@max_allowed_packet, %s, NULL)", fixed, maxGrowth, measured, row)
	}
	hash := hashBits(fmt.Sprintf("IFNULL(%s, _binary'%s')", row, rand.Text()), 64)
	return fmt.Sprintf("SELECT CONCAT_WS(' ', HEX(b), HEX(n), HEX(CAST(s %% %s AS UNSIGNED))) FROM "+
		"(SELECT %s b, COUNT(*) n, SUM(%s) s FROM %s GROUP BY 1 ORDER BY NULL) d",
		sqltable.SumModulus, bucket, hash, rows)
}

// hashBits returns SQL for the first bits of the SHA-256 of some bytes.
func hashBits(bytes string, bits int) string {
	return fromHex(fmt.Sprintf("LEFT(SHA2(%s, 256), %d)", bytes, bits/4))
}

func fromHex(digits string) string { return "CAST(CONV(" + digits + ", 16, 10) AS UNSIGNED)" }

func (dialect) HashCells(cells []sqltable.BucketCell, hash sqltable.CellHash) string {
	texts := sqltable.List(cells, func(cell sqltable.BucketCell) string {
		switch {
		case cell.Name == sqltable.RenderBinary:
			return "LOWER(HEX(" + cell.SQL + "))"
		case cell.UUID:
			return "REPLACE(LOWER(CONVERT(" + cell.SQL + " USING latin1)), '-', '')"
		}
		return cell.SQL
	})
	text := "IFNULL(CONCAT_WS(" + binarySeparator(",") + ", " + texts + "), '')"
	end := func(function string) string {
		return fromHex(fmt.Sprintf("HEX(RPAD(%s(%s, %d), %[3]d, X'00'))", function, text, sqltable.EndBytes))
	}
	switch hash {
	case sqltable.SHA256Hash:
		return hashBits(text, 24)
	case sqltable.HeadHash:
		return end("LEFT")
	case sqltable.TailHash:
		return end("RIGHT")
	default:
		return "CRC32(" + text + ")"
	}
}

func (dialect) InBuckets(bucket string, numbers []int, _ int) string {
	return bucket + " IN (" + sqltable.List(numbers, strconv.Itoa) + ")"
}
