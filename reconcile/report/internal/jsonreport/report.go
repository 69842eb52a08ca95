package jsonreport

import (
	"bufio"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/report/internal/view"
	"github.com/reconcile/reconcile/reconcile/value"
)

// A bufio.Writer remembers its first error and returns it from Flush, so this file checks for write errors only in
// loops over rows, to stop early.

// Write prints one document, with each listed row on a line of its own.
func Write(out *bufio.Writer, r view.Report) error {
	fmt.Fprintf(out, `{"status":%q,%s"pairs":[`, r.Status, leftOutMember(r.Sections))
	for i, p := range r.Pairs {
		summary := p.Summary
		summary.Patterns = p.PatternsWithValues()
		head, err := json.Marshal(struct {
			Job string `json:"job,omitempty"`
			reconcile.Summary
			Verdict string                     `json:"verdict"`
			Terms   reconcile.Terms            `json:"terms,omitzero"`
			Groups  []reconcile.RejectionGroup `json:"rejection_reasons,omitempty"`
		}{p.Section.Job, summary, p.Verdict(), p.Terms, p.RejectionGroups},
			json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
		if err != nil {
			return err
		}
		encoder := newRowEncoder(p)
		fmt.Fprintf(out, "%s\n%s,\n \"rejections\":[%s],\n \"rows\":[", comma(nil, i), head[:len(head)-1],
			encoder.rejections(p.Rejections))
		opening := "\n  {"
		for row, err := range p.Listed {
			if err == nil {
				_, err = out.Write(encoder.row(append(out.AvailableBuffer(), opening...), row))
			}
			if err != nil {
				return err
			}
			opening = ",\n  {"
		}
		fmt.Fprint(out, "]}")
	}
	fmt.Fprintf(out, "]%s}\n", runMembers(r))
	return nil
}

// runMembers returns the JSON members that say when the run was made and by which version, each after a comma.
func runMembers(r view.Report) string {
	if r.Started.IsZero() {
		return ""
	}
	return fmt.Sprintf(`,"version":%s,"started":%q,"finished":%q`, quote(r.Version),
		r.Started.UTC().Format(time.RFC3339), r.Finished.UTC().Format(time.RFC3339))
}

// leftOutMember returns the JSON member "left_out" and a comma, or "" if no view or table was left out.
func leftOutMember(sections []view.Section) string {
	var objects []string
	for _, section := range sections {
		opening := "{"
		if section.Job != "" {
			opening += `"job":` + quote(section.Job) + ","
		}
		for _, o := range section.Result.LeftOut {
			objects = append(objects, opening+`"name":`+quote(o.Name)+`,"kind":`+quote(o.Kind)+"}")
		}
	}
	if objects == nil {
		return ""
	}
	return `"left_out":[` + strings.Join(objects, ",") + "],"
}

// WriteLines prints the listed rows, each with the name of its pair.
func WriteLines(out *bufio.Writer, r view.Report) error {
	for _, p := range r.Pairs {
		encoder := newRowEncoder(p)
		opening := `{"pair":` + quote(p.Title) + ","
		for row, err := range p.Listed {
			if err == nil {
				_, err = out.Write(append(encoder.row(append(out.AvailableBuffer(), opening...), row), '\n'))
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

type rowEncoder struct {
	// names are quoted.
	names    []string
	key, all []int
	values   []value.Value
}

func newRowEncoder(p view.Pair) *rowEncoder {
	e := &rowEncoder{key: p.IdentifyingColumns()}
	for i, column := range p.Columns {
		e.names, e.all = append(e.names, quote(column.Name)), append(e.all, i)
	}
	return e
}

// row appends a row's members and the closing brace.
func (e *rowEncoder) row(dst []byte, row reconcile.Finding) []byte {
	dst = append(append(append(dst, `"status":"`...), row.Kind().String()...), '"')
	e.values = row.Present().Values(e.values[:0])
	dst = e.object(append(dst, `,"key":`...), e.key)
	if row.Status == reconcile.Changed {
		dst = append(dst, `,"columns":[`...)
		for i, position := range row.Changed {
			dst = append(comma(dst, i), e.names[position]...)
		}
		dst = append(dst, ']')
	}
	if row.Outcome != "" {
		dst = appendString(append(dst, `,"outcome":`...), string(row.Outcome))
	}
	if row.Reason != "" {
		dst = appendString(append(dst, `,"reason":`...), row.Reason)
	}
	if row.Source != nil {
		dst = e.object(append(dst, `,"source":`...), e.all)
	}
	if row.Target != nil {
		e.values = row.Target.Values(e.values[:0])
		dst = e.object(append(dst, `,"target":`...), e.all)
	}
	return append(dst, '}')
}

func (e *rowEncoder) object(dst []byte, positions []int) []byte {
	dst = append(dst, '{')
	for i, position := range positions {
		dst = e.member(comma(dst, i), position, e.values[position])
	}
	return append(dst, '}')
}

func (e *rowEncoder) member(dst []byte, position int, v value.Value) []byte {
	return value.AppendJSON(append(append(dst, e.names[position]...), ':'), v)
}

func (e *rowEncoder) rejections(rejections []reconcile.Rejection) (dst []byte) {
	for i, rejection := range rejections {
		dst = append(comma(dst, i), `{"key":{`...)
		for k, v := range rejection.Key.All() {
			dst = e.member(comma(dst, k), e.key[k], v)
		}
		dst = append(dst, `},"reason":`+quote(rejection.Reason)+"}"...)
	}
	return dst
}
