package accept

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile/history"
	"github.com/reconcile/reconcile/reconcile/naming"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Selection picks among a job's differences or acceptances. Its zero value picks them all.
type Selection struct {
	// Tables holds globs. One that starts with ! leaves tables out.
	Tables []string
	// Table, if set, is the exact name of the only table.
	Table string
	// Keys holds keys as 7, as id=7 or as tenant=eu,id=7, or the start of a [history.Acceptance.ID]. A part of a
	// composite key picks all the keys that have it.
	Keys []string
}

// List returns those of a job's acceptances that a selection picks.
func List(ctx context.Context, store *history.Store, job string, selection Selection) ([]history.Acceptance, error) {
	all, err := store.Acceptances(ctx, job)
	if err != nil {
		return nil, err
	}
	return selection.pick(all, "is not accepted")
}

func (s Selection) hasTable(name string) bool {
	return naming.Picks(s.Tables, history.PairName(name).Matches) && (s.Table == "" || s.Table == name)
}

// pickPairs returns the selected pairs of a run. A glob that matches none is an error.
func (s Selection) pickPairs(run history.Run) ([]history.Pair, error) {
	var names []history.PairName
	for _, pair := range run.Pairs {
		names = append(names, history.PairName(pair.Name))
	}
	if _, _, err := naming.Pick(names, s.Tables, fmt.Sprint("table of run ", run.ID)); err != nil {
		return nil, RequestError{err}
	}
	pairs := slices.DeleteFunc(run.Pairs, func(pair history.Pair) bool { return !s.hasTable(pair.Name) })
	if len(pairs) == 0 {
		return nil, RequestError{fmt.Errorf("run %d has no such table", run.ID)}
	}
	return pairs, nil
}

// pick returns the selected acceptances. A key that picks none is an error, which ends with why.
func (s Selection) pick(all []history.Acceptance, why string) ([]history.Acceptance, error) {
	used := make([]bool, len(s.Keys))
	picked := slices.DeleteFunc(slices.Clone(all), func(a history.Acceptance) bool {
		if !s.hasTable(a.Table) {
			return true
		}
		found := len(s.Keys) == 0
		for i, key := range s.Keys {
			if namesKey(key, a) {
				used[i], found = true, true
			}
		}
		return !found
	})
	if unused := slices.Index(used, false); unused >= 0 {
		return nil, RequestError{fmt.Errorf("the key %s %s", s.Keys[unused], why)}
	}
	return picked, nil
}

// ShortID is the number of characters of a [history.Acceptance.ID] that name it.
const ShortID = 12

// keyPart matches column=value, where the value is a JSON string or runs to the next comma.
var keyPart = regexp.MustCompile(`^\s*([^=,]+)=("(?:[^"\\]|\\.)*"|[^,]*)(?:,|$)`)

func namesKey(text string, a history.Acceptance) bool {
	if len(text) >= ShortID && strings.HasPrefix(a.ID, text) {
		return true
	}
	// A masked value is shown as every other is, so it names nothing.
	is := func(column, given string) bool {
		return a.Key.Value(column) == given && given != value.MaskedText
	}
	if len(a.KeyColumns) == 1 {
		column := a.KeyColumns[0]
		if whole, named := strings.CutPrefix(text, column+"="); is(column, text) || named && is(column, whole) {
			return true
		}
	}
	for first := true; first || text != ""; first = false {
		part := keyPart.FindStringSubmatch(text)
		if part == nil {
			return false
		}
		given, at := part[2], naming.Find(a.KeyColumns, part[1])
		if strings.HasPrefix(given, `"`) && json.Unmarshal([]byte(given), &given) != nil {
			return false
		}
		if at < 0 || !is(a.KeyColumns[at], given) {
			return false
		}
		text = text[len(part[0]):]
	}
	return true
}
