package recorder

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/alert"
	"github.com/reconcile/reconcile/reconcile/history"
	"github.com/reconcile/reconcile/reconcile/wording"
)

// Commands returns what someone who is told of a run can type, in any folder of this machine.
func (r *Recorder) Commands(j *config.Job, run history.Run) (c alert.Commands) {
	name := wording.ShellWord(j.Name)
	file := " --config " + wording.ShellWord(filepath.Join(r.Config.Dir, filepath.Base(r.Config.File)))
	if run.ID != 0 {
		c.History = "reconcile history --run " + strconv.FormatInt(run.ID, 10) + file
	}
	if run.Status == reconcile.StatusError {
		c.Check = "reconcile check " + name + file
	}
	var tables, members []string
	var left reconcile.Amounts
	for _, pair := range run.Pairs {
		if pair.Status == reconcile.StatusDrift {
			tables = append(tables, strings.TrimPrefix(pair.Name, pair.Member+"/"))
			members = append(members, pair.Member)
			rows := pair.RowsCounted()
			left.Missing += rows.Missing
			left.Changed += rows.Changed
			left.Extra += rows.Extra
		}
	}
	if tables == nil || j.Compare != nil {
		return c
	}

	selection := "--job " + name
	if j.ForEach != nil {
		selection += narrowingFlag("--member", members)
	}
	if r.Runner.PairsTables(j) {
		selection += narrowingFlag("--tables", tables)
	}
	c.Diff = "reconcile diff " + selection + file
	if left.Changed > 0 {
		selection += " --update"
	}
	if left.Extra > 0 {
		selection += " --delete"
	}
	if left.Total() > 0 && r.Runner.TargetIsWritable(j) {
		c.Sync = "reconcile sync " + selection + file
	}
	return c
}

// narrowingFlag returns a flag that picks some names, with a space before it. It returns "" if they are many, or if one
// would be read as a glob or a list.
func narrowingFlag(flag string, names []string) string {
	const maxNames = 5
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	isGlobOrList := func(name string) bool { return strings.ContainsAny(name, `*?[]\!,"`) }
	if len(names) > maxNames || slices.ContainsFunc(names, isGlobOrList) {
		return ""
	}
	return " " + flag + " " + wording.ShellWord(strings.Join(names, ","))
}
