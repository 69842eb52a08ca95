package value

import "bytes"

// Reading turns the cells of one column of one file into typed values. It comes from [Evidence.Reading].
type Reading struct {
	// kind is what text is read as. With Mixed, text stays text and other cells keep their kinds.
	kind, elem Kind
	format     DateFormat
	// swapped holds the doubts that are settled for the decimal comma, or for the month first.
	swapped Doubt
}

// Agrees reports whether two readings give equal values for any cell that both columns hold.
func (r Reading) Agrees(other Reading) bool {
	if r.kind.Dated() && other.kind.Dated() {
		r.kind = other.kind
	}
	return r == other
}

// Relabel returns the kind of a cell whose spelling stays as it is, as most do. It reports false for the others.
func (r *Reading) Relabel(v Value) (Kind, bool) {
	switch {
	case v.Kind == Null:
		return Null, true
	case r.kind == Text && v.Kind != Binary, r.kind == Mixed && v.Kind == Untyped:
		return Text, true
	case r.kind == Mixed:
		return v.Kind, true
	case !isText(v):
	case r.kind == Number:
		return Number, r.swapped == 0 && isPlain(v.Bytes)
	case r.kind.Dated():
		kind := isoKind(v.Bytes)
		return kind, kind == Date || kind == Timestamp && r.kind != Date && v.Bytes[dateSize] == ' '
	}
	return v.Kind, false
}

// Append appends v as a typed cell. Text that is no value of the column's kind
// stays text, and so differs from every value. Reading a cell twice changes nothing.
func (r *Reading) Append(dst Cells, v Value) Cells {
	if kind, ok := r.Relabel(v); ok {
		return dst.Append(kind, v.Bytes)
	}
	switch {
	case isText(v):
		// The spelling is made in the place where a short cell has it.
		start := len(dst) + ShortHead
		if kind, made := r.respell(append(dst, 0, 0), trimmed(v.Bytes)); kind != Null && len(made)-start < LongCell {
			Cells(made).PutHead(len(dst), kind, len(made)-start)
			return made
		} else if kind != Null {
			return dst.Append(kind, bytes.Clone(made[start:]))
		}
		v = r.convert(v)
	case r.kind == Date && v.Kind.Dated():
		if day, ok := bytes.CutSuffix(v.Bytes, []byte(" 00:00:00")); ok {
			v = Value{Date, day}
		}
	}
	return dst.Append(v.Kind, v.Bytes)
}

// respell appends the kind's own spelling of text as people write it. It returns Null for any other text.
func (r *Reading) respell(dst, text []byte) (Kind, []byte) {
	switch {
	case len(text) == 0:
	case r.kind.Numeric():
		likely, other := byte('.'), byte(',')
		if r.swapped&DecimalMark != 0 {
			likely, other = other, likely
		}
		var n numeral
		if n.scan(text, likely) || n.scan(text, other) {
			return Number, n.appendTo(dst)
		}
		if name := nonFinite(text); name != "" {
			return Number, append(dst, name...)
		}
		if truth := boolWord(text); truth != "" { // MySQL's booleans are numbers.
			return Bool, append(dst, truth...)
		}
	case r.kind.Dated():
		return r.respellDate(dst, text)
	case r.kind == Time:
		var c clock
		if c.scan(text) && !c.zoned {
			return Time, c.appendTo(dst)
		}
	case r.kind == Bool:
		if truth := boolWord(text); truth != "" {
			return Bool, append(dst, truth...)
		}
		if answer := findAnswer(text); answer != "" {
			return Bool, append(dst, answer...)
		}
	case r.kind == UUID && isCanonicalUUID(text):
		return UUID, append(dst, text...)
	}
	return Null, nil
}

func (r *Reading) respellDate(dst, text []byte) (Kind, []byte) {
	if kind := isoKind(text); kind == Date || kind == Timestamp && r.kind != Date {
		if dst = append(dst, text...); kind == Timestamp {
			dst[len(dst)-len(text)+dateSize] = ' '
		}
		return kind, dst
	}
	var m moment
	if !m.scan(text, r.format) || m.shortYear && r.format.first == 0 {
		return Null, nil
	}
	if m.existsSwapped() && (r.swapped&m.order != 0 || !m.exists()) {
		m.day, m.month = m.month, m.day
	}
	if !m.exists() || !m.toUTC() {
		return Null, nil
	}
	if r.kind == Date && m.midnight() {
		m.kind = Date
	}
	return m.kind, m.appendTo(dst)
}

// convert reads text in the spelling that the engines use.
func (r *Reading) convert(v Value) Value {
	domain := Domain{Kind: r.kind, Elem: r.elem}
	if typed, ok := domain.Convert(Value{Untyped, v.Bytes}); ok && !r.kind.Numeric() {
		return typed
	}
	if r.kind == JSON && v.Kind == Text {
		return Value{JSON, appendQuoted(nil, v.Bytes)}
	}
	return Value{Text, v.Bytes}
}

func isPlain(text []byte) bool {
	digits, _ := scanPlain(text)
	return digits > 0
}

// trimmed is bytes.TrimSpace, quick for text that has no space around it.
func trimmed(text []byte) []byte {
	if len(text) > 0 && text[0]-'!' < 94 && text[len(text)-1]-'!' < 94 {
		return text
	}
	return bytes.TrimSpace(text)
}

// IsBlank reports whether text is nothing but white space.
func IsBlank(text []byte) bool { return len(trimmed(text)) == 0 }

// boolWord returns [True] or [False] for those words in any letter case, or "".
func boolWord(text []byte) string {
	switch {
	case len(text) == len(True) && bytes.EqualFold(text, []byte(True)):
		return True
	case len(text) == len(False) && bytes.EqualFold(text, []byte(False)):
		return False
	}
	return ""
}

// findAnswer is boolWord for the words that are booleans only in a column known to hold them.
func findAnswer(text []byte) string {
	for _, word := range [...]string{"t", "1", "y", "yes"} {
		if bytes.EqualFold(text, []byte(word)) {
			return True
		}
	}
	for _, word := range [...]string{"f", "0", "n", "no"} {
		if bytes.EqualFold(text, []byte(word)) {
			return False
		}
	}
	return ""
}

func isCanonicalUUID(text []byte) bool {
	for i, c := range text {
		if hyphen := i == 8 || i == 13 || i == 18 || i == 23; hyphen != (c == '-') || !hyphen && c-'0' > 9 && c-'a' > 5 {
			return false
		}
	}
	return len(text) == 36
}
