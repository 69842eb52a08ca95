package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// The flags that change nothing about how a row is read.
const (
	writingFlagNames = "update delete max-deletes no-key write-to-replica if-exists allow-empty state"
	outputFlagNames  = "format out limit which mask raw"
	speedFlagNames   = "strategy workers chunk-rows max-rows-per-second memory temp-dir checkpoint max-runtime"
)

// flagGroups are the headings of a long list of flags, in order, each with the names of its flags.
var flagGroups = []struct{ heading, names string }{
	{"What to compare", "job member mode on key tables columns compare-fields ignore map set compute " +
		"map-table match-names where source-where target-where " +
		"since keys-only missing-key expect-matches"},
	{"What counts as a difference", "structure tolerance trim ignore-case settle max-lag fail-on min-rows"},
	{"Merging", "prefer newest require-all conflicts"},
	{"Reading files", "type date-format encoding header skip-footer null delimiter quote escape"},
	{"Writing", writingFlagNames},
	{"Output", outputFlagNames},
	{"Speed and load", speedFlagNames},
}

// groupFlagsInHelp has the commands' help list their flags under headings.
func groupFlagsInHelp(root *cobra.Command) {
	cobra.AddTemplateFunc("groupedFlags", groupedFlags)
	const plain = "Flags:\n{{.LocalFlags.FlagUsages | trimTrailingWhitespaces}}"
	root.SetUsageTemplate(strings.Replace(root.UsageTemplate(), plain, "{{groupedFlags .LocalFlags}}", 1))
}

func groupedFlags(all *pflag.FlagSet) string {
	const fewFlags = 12
	var flags []*pflag.Flag
	all.VisitAll(func(flag *pflag.Flag) { flags = append(flags, flag) })
	if len(flags) <= fewFlags {
		return "Flags:\n" + strings.TrimRight(all.FlagUsages(), "\n")
	}
	var sections []string
	section := func(heading string, belongs func(*pflag.Flag) bool) {
		set := &pflag.FlagSet{}
		for _, flag := range flags {
			if belongs(flag) {
				set.AddFlag(flag)
			}
		}
		flags = slices.DeleteFunc(flags, belongs)
		if set.HasFlags() {
			sections = append(sections, fmt.Sprintf("%s:\n%s", heading, strings.TrimRight(set.FlagUsages(), "\n")))
		}
	}
	for _, group := range flagGroups {
		section(group.heading, func(flag *pflag.Flag) bool {
			return slices.Contains(strings.Fields(group.names), flag.Name)
		})
	}
	section("Other flags", func(*pflag.Flag) bool { return true })
	return strings.Join(sections, "\n\n")
}
