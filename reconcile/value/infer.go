package value

// pooled is the evidence of one column across files. Its doubts mean nothing, as each file has its own spellings.
func pooled(files []*Evidence) Evidence {
	all := Evidence{fits: anyClass}
	for _, e := range files {
		all.Absorb(*e)
	}
	return all
}

// Infer returns the kind of a column that only files have. It is Text, or Mixed
// where some cells have kinds of their own, unless every value is of one other
// kind.
func Infer(files []*Evidence, key bool) Kind {
	all := pooled(files)
	// Quotes say that text is text, unless another file holds the same thing without them.
	unquoted := all.seen&(bareText|ownKind) != 0
	switch {
	case all.empty() || all.fits == anyClass:
	case all.fits&dates != 0 && (all.fits&numbers == 0 || all.seen&numberedDate != 0):
		return all.datedKind()
	case all.fits&numbers != 0 && unquoted && (!key || all.plainKeys()) && all.surelyNumbers(files):
		return Number
	case all.fits&booleans != 0 && unquoted && (!key || all.seen&ownKind != 0):
		return Bool
	case all.fits&times != 0 && all.seen&ownKind != 0:
		return Time
	case all.fits&documents != 0 && all.seen&ownKind != 0:
		return JSON
	}
	if all.seen&ownKind != 0 {
		return Mixed
	}
	return Text
}

// plainKeys reports whether all the text is plain integers. 7.0 is one only beside cells that are numbers of their own.
func (e *Evidence) plainKeys() bool {
	return e.seen&notPlain == 0 && (e.seen&wholeFloat == 0 || e.seen&ownKind != 0)
}

func (e *Evidence) datedKind() Kind {
	switch {
	case e.seen&timeOfDay == 0 && e.seen&dayOnly != 0:
		return Date
	case e.seen&zoned != 0:
		return Instant
	}
	return Timestamp
}

// surelyNumbers tells numbers from codes and lists that only look like them.
func (e *Evidence) surelyNumbers(files []*Evidence) bool {
	for _, file := range files {
		// 1,5 is a list, unless the layout or another file speaks for decimals. One file has one decimal mark.
		if file.swapped&DecimalMark != 0 && (file.usual&DecimalMark != 0 || !file.roomForComma && e.seen&(pointed|ownKind) == 0) {
			return false
		}
	}
	return e.seen&doubtful == 0 || e.seen&(pointed|commaed|ownKind) != 0
}

// Measure returns the type that holds every value of a column of the given kind in the files.
func Measure(files []*Evidence, kind Kind) Type {
	const int64Digits, microseconds, nanoseconds = 18, 6, 9
	switch all := pooled(files); {
	case kind == Mixed, all.seen&blank != 0 && !files[0].known:
		return Type{Kind: Text}
	case kind == Number && all.seen&unbounded == 0 && all.decimals == 0 && all.digits <= int64Digits:
		return Type{Kind: Number, IntegerBits: 64}
	case kind == Number && all.seen&unbounded == 0 && all.digits+all.decimals <= decimalDigits:
		return Type{Kind: Number, Precision: decimalDigits, Scale: all.decimals}
	case kind != Timestamp && kind != Instant && kind != Time:
		return Type{Kind: kind}
	case all.decimals > microseconds:
		return Type{Kind: kind, Scale: nanoseconds}
	}
	return Type{Kind: kind, Scale: microseconds}
}
