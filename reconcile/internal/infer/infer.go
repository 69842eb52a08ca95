package infer

import "github.com/reconcile/reconcile/reconcile/value"

// merged returns the statistics of one column over all the files. It cannot give a [Parser],
// because each file may have a format of its own.
func merged(files []*ColumnStats) ColumnStats {
	all := ColumnStats{candidates: anyClass}
	for _, s := range files {
		all.Merge(*s)
	}
	return all
}

// Role says how a column is used in a comparison.
type Role struct {
	// Key is set for a column by which rows are matched. Its text becomes numbers only if they are plain integers,
	// since keys such as 1.1 and 1.10 must stay distinct.
	Key bool
}

// Kind returns the kind of a column that no dataset declares a type for, from its statistics in each file. Unless
// all the values are of one other kind, it is Text, or Mixed if the files give some cells kinds of their own.
func Kind(files []*ColumnStats, role Role) value.Kind {
	all := merged(files)
	// A quoted "12" in JSON is text, unless some file holds the column without quotes.
	unquoted := all.seen&(untypedText|typedCell) != 0
	typed := all.seen&typedCell != 0
	switch {
	case all.allNull() || all.candidates == anyClass:
	case all.candidates&dates != 0 && (all.candidates&numbers == 0 || all.seen&compactDate != 0):
		return all.dateKind()
	case all.candidates&numbers != 0 && unquoted && (!role.Key || all.onlyIntegers()) && all.surelyNumbers(files):
		return value.Number
	case all.candidates&booleans != 0 && unquoted && (!role.Key || typed):
		return value.Bool
	case all.candidates&times != 0 && typed:
		return value.Time
	case all.candidates&documents != 0 && typed:
		return value.JSON
	}
	if typed {
		return value.Mixed
	}
	return value.Text
}

// onlyIntegers reports whether all the text is plain integers. 7.0 counts as one only if some file stores
// the column as numbers.
func (s *ColumnStats) onlyIntegers() bool {
	return s.seen&notInteger == 0 && (s.seen&wholeFloat == 0 || s.seen&typedCell != 0)
}

func (s *ColumnStats) dateKind() value.Kind {
	switch {
	case s.seen&timeOfDay == 0 && s.seen&dateOnly != 0:
		return value.Date
	case s.seen&timeZone != 0:
		return value.Instant
	}
	return value.Timestamp
}

// surelyNumbers tells numbers from identifiers and lists that only look like them. s is the merge of files.
func (s *ColumnStats) surelyNumbers(files []*ColumnStats) bool {
	if s.currency != 0 {
		return s.currency != manyCurrencies
	}
	for _, file := range files {
		if file.swapped&decimalMark == 0 {
			continue
		}
		// The file has a cell such as 1,5. That is a list if the same file also uses a decimal point,
		// or if neither its layout nor another file suggests that the column has decimals.
		if file.usual&decimalMark != 0 || !file.hints.DecimalComma && s.seen&(decimalPoint|typedCell) == 0 {
			return false
		}
	}
	return s.seen&maybeCode == 0 || s.seen&(decimalPoint|decimalComma|typedCell) != 0
}

// Type returns a type that holds every value that the files have in a column of the given kind.
func Type(files []*ColumnStats, kind value.Kind) value.Type {
	all := merged(files)
	boundedNumber := kind == value.Number && all.seen&unbounded == 0
	switch {
	case kind == value.Mixed, all.seen&blank != 0 && !files[0].kindKnown:
		return value.Type{Kind: value.Text}
	case boundedNumber && all.decimals == 0 && all.digits <= value.Int64Digits:
		return value.Type{Kind: value.Number, IntegerBits: 64}
	case boundedNumber && all.digits+all.decimals <= value.DecimalDigits:
		return value.Type{Kind: value.Number, Precision: value.DecimalDigits, Scale: all.decimals}
	case kind != value.Timestamp && kind != value.Instant && kind != value.Time:
		return value.Type{Kind: kind}
	case all.decimals > value.MicrosecondScale:
		return value.Type{Kind: kind, Scale: value.NanosecondScale}
	}
	return value.Type{Kind: kind, Scale: value.MicrosecondScale}
}
