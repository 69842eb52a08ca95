package repair

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/extsort"
)

// Bounds on what a result holds of the rejected rows. All are counted.
const (
	maxRejections = 1000
	maxReasons    = 50
	maxExamples   = 5
)

// otherReasons stands for the reasons past [maxReasons].
const otherReasons = "other reasons"

// addRejections takes in the rejected rows of a finished log.
func (o *Outcome) addRejections(rows *extsort.Sorter) error {
	var (
		previous []byte
		group    *drift.RejectionGroup
	)
	return rows.Each(func(r extsort.Record) error {
		outcome, rest := r.Cells().Next()
		if kind := drift.Outcome(outcome.Bytes); kind != drift.Rejected && kind != drift.ToReject {
			return nil
		}
		reason, key := rest.Next()
		if group == nil || !bytes.Equal(reason.Bytes, previous) {
			previous = append(previous[:0], reason.Bytes...)
			group = o.groupFor(string(reason.Bytes))
		}
		group.Rows++
		if len(o.Rejections) == maxRejections && len(group.First) == maxExamples {
			return nil
		}
		rejection := drift.Rejection{Key: bytes.Clone(key), Reason: string(reason.Bytes)}
		if len(o.Rejections) < maxRejections {
			o.Rejections = append(o.Rejections, rejection)
		}
		if len(group.First) < maxExamples {
			group.First = append(group.First, rejection)
		}
		return nil
	})
}

// groupFor returns the group of a reason. A group quotes values only while all its rows have the same reason.
func (o *Outcome) groupFor(reason string) *drift.RejectionGroup {
	general := withoutValues(reason)
	at := slices.Index(o.generalReasons, general)
	if at < 0 && len(o.generalReasons) >= maxReasons {
		general = otherReasons
		at = slices.Index(o.generalReasons, general)
	}
	if at < 0 {
		at, o.generalReasons = len(o.generalReasons), append(o.generalReasons, general)
		o.RejectionGroups = append(o.RejectionGroups, drift.RejectionGroup{Reason: reason})
	}
	if o.RejectionGroups[at].Reason != reason {
		o.RejectionGroups[at].Reason = general
	}
	return &o.RejectionGroups[at]
}

// nameOrValue matches, in its group, the name of a column, a constraint or a type, and otherwise a value.
var nameOrValue = regexp.MustCompile(`(?is)(\b(?:column|key|constraint|table|relation|domain) (?:"[^"]*"|'[^']*')|` +
	`\berror \d+|\w\([\d, ]+\)|` + "`[^`]*`" + `)|"(?:[^"\\]|\\.)*"|\B'.*?'\B|\b\d+(?:\.\d+)?\b`)

// withoutValues replaces what a reason seems to quote of its row. It serves to group reasons, not to hide values.
func withoutValues(reason string) string {
	var general []byte
	end := 0
	for _, match := range nameOrValue.FindAllStringSubmatchIndex(reason, -1) {
		if match[2] < 0 {
			general, end = append(append(general, reason[end:match[0]]...), "…"...), match[1]
		}
	}
	return string(general) + reason[end:]
}
