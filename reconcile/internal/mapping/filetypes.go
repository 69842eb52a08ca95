package mapping

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile/internal/infer"
	"github.com/reconcile/reconcile/reconcile/naming"
	"github.com/reconcile/reconcile/reconcile/value"
)

// fileType is a type that [option.Input.Types] can name.
type fileType struct {
	kind value.Kind
	// decimalMark is the decimal mark, if the name gives it.
	decimalMark byte
	unit        infer.Unit
}

var fileTypes = map[string]fileType{
	"text":           {kind: value.Text},
	"string":         {kind: value.Text},
	"number":         {kind: value.Number},
	"decimal":        {kind: value.Number},
	"integer":        {kind: value.Number},
	"int":            {kind: value.Number},
	"decimal_point":  {kind: value.Number, decimalMark: '.'},
	"decimal_comma":  {kind: value.Number, decimalMark: ','},
	"percent":        {kind: value.Number, unit: infer.Percent},
	"percent_points": {kind: value.Number, unit: infer.PercentPoints},
	"excel_date":     {kind: value.Timestamp, unit: infer.ExcelDays},
	"epoch_seconds":  {kind: value.Instant, unit: infer.EpochSeconds},
	"epoch_ms":       {kind: value.Instant, unit: infer.EpochMilliseconds},
	"float":          {kind: value.Float},
	"boolean":        {kind: value.Bool},
	"bool":           {kind: value.Bool},
	"date":           {kind: value.Date},
	"timestamp":      {kind: value.Timestamp},
	"datetime":       {kind: value.Timestamp},
	"time":           {kind: value.Time},
	"uuid":           {kind: value.UUID},
	"json":           {kind: value.JSON},
	"binary":         {kind: value.Binary},
}

// CheckType reports an error for a name that [option.Input.Types] does not take.
func CheckType(name string) error {
	if _, ok := fileTypes[strings.ToLower(name)]; ok {
		return nil
	}
	known := slices.Sorted(maps.Keys(fileTypes))
	hint := cmp.Or(naming.DidYouMean(name, known), "; the types are "+strings.Join(known, ", "))
	return fmt.Errorf("no type %q%s", name, hint)
}

// applyTypes gives the files' columns the types that the user has named. It comes before setDomains.
func (m *Mapping) applyTypes(lenient bool) error {
	for n, s := range m.Sides {
		if !s.Schema.Static && !s.Schema.PartlyStatic {
			continue
		}
		s.Schema.Columns, s.namedTypes = slices.Clone(s.Schema.Columns), map[int]fileType{}
		for _, pattern := range slices.Sorted(maps.Keys(s.Types)) {
			if err := CheckType(s.Types[pattern]); err != nil {
				return fmt.Errorf("type of %q: %w", pattern, err)
			}
			positions, glob, err := m.Find("type", pattern, lenient)
			if err != nil {
				return err
			}
			for _, i := range positions {
				at := m.Columns[i].Positions[n]
				_, named := s.namedTypes[at]
				if at >= 0 && (!glob || !named) { // A column's own type wins over a glob.
					s.namedTypes[at] = fileTypes[strings.ToLower(s.Types[pattern])]
					s.Schema.Columns[at].Type = value.Type{Kind: s.namedTypes[at].kind}
				}
			}
		}
	}
	return nil
}

// CheckDateFormat reports an error unless format is a valid date format, such as DD/MM/YYYY.
func CheckDateFormat(format string) error {
	_, err := infer.ParseDateFormat(format)
	return err
}
