package daemon

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/alert"
	"github.com/reconcile/reconcile/reconcile/history"
	"github.com/reconcile/reconcile/reconcile/report"
)

// commands returns what someone who is told of a run can type, in any folder of this machine.
func (s *setup) commands(j *config.Job, run history.Run) (c alert.Commands) {
	name := report.ShellWord(j.Name)
	file := " --config " + report.ShellWord(filepath.Join(s.Config.Dir, filepath.Base(s.Config.File)))
	if run.ID != 0 {
		c.History = "reconcile history --run " + strconv.FormatInt(run.ID, 10) + file
	}
	if run.Status == reconcile.StatusError {
		c.Check = "reconcile check " + name + file
	}
	var tables []string
	var left reconcile.Amounts
	for _, pair := range run.Pairs {
		if pair.Status == reconcile.StatusDrift {
			tables = append(tables, pair.Name)
			rows := report.RowsCounted(pair.Summary)
			left.Missing += rows.Missing
			left.Changed += rows.Changed
			left.Extra += rows.Extra
		}
	}
	if tables == nil || j.Compare != nil {
		return c
	}

	const maxTables = 5
	selection := "--job " + name
	isGlobOrList := func(table string) bool { return strings.ContainsAny(table, `*?[]\!,"`) }
	if s.PairsTables(j) && len(tables) <= maxTables && !slices.ContainsFunc(tables, isGlobOrList) {
		selection += " --tables " + report.ShellWord(strings.Join(tables, ","))
	}
	c.Diff = "reconcile diff " + selection + file
	if left.Changed > 0 {
		selection += " --update"
	}
	if left.Extra > 0 {
		selection += " --delete"
	}
	if left.Total() > 0 && s.TargetIsWritable(j) {
		c.Sync = "reconcile sync " + selection + file
	}
	return c
}
