package globs

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/job/internal/address"
	"github.com/reconcile/reconcile/reconcile/job/internal/open"
	"github.com/reconcile/reconcile/reconcile/job/internal/settings"
	"github.com/reconcile/reconcile/reconcile/job/internal/statedir"
	"github.com/reconcile/reconcile/reconcile/naming"
	"github.com/reconcile/reconcile/reconcile/state"
)

// Globs handles the globs of one job, or of one of its members.
type Globs struct {
	Datasets open.Datasets
	// State remembers the matches.
	State statedir.Folder
	// MemberTargets returns the target tables of all the members of a job with for_each. It is nil for any other job.
	MemberTargets func(context.Context) []open.Described
}

// CheckFiles fails unless each folder or glob of files in a source has the files that it should. opened is the source's
// dataset.
func (g Globs) CheckFiles(ctx context.Context, opened reconcile.Dataset, source, target address.Location) error {
	bases, locations := dataset.Bases(opened), source.Parts
	if locations == nil {
		locations = []address.Location{source}
	}
	for i, loc := range locations {
		if err := g.checkFilesOf(ctx, bases[i], loc, target); err != nil {
			return config.Under("source", err)
		}
	}
	return nil
}

func (g Globs) checkFilesOf(ctx context.Context, opened reconcile.Dataset, loc, target address.Location) (err error) {
	var paths []string
	if parted, ok := opened.(dataset.Parted); ok {
		paths, err = parted.Parts(ctx)
	}
	job, glob := g.Datasets.Job, loc.File.Path
	isTarget := func(path string) bool { return target.IsFile() && address.SamePath(path, target.File.Path) }
	switch {
	case err != nil:
		return err
	case paths == nil && loc.IsFile() && loc.ExpectMatches > 0:
		return settings.Spelling(job).Errorf("--expect-matches is for a glob or a folder, and %s is one file", glob)
	case paths == nil:
		return nil
	case slices.ContainsFunc(paths, isTarget):
		return fmt.Errorf("%s holds the target: move it, or narrow the glob", glob)
	}
	if err := address.CheckGlobDeletes(job, loc, glob); err != nil {
		return err
	}
	shown := dataset.File{Masked: settings.IsMasked(g.Datasets.Config, job)}
	for i, path := range paths {
		paths[i] = shown.ShownPath(path)
	}
	// Programs often name their files anew each time, so they are remembered only where the job deletes, or for a glob
	// among its sources.
	record := g.State.Matches(address.Absolute(glob))
	if !job.Deletes() && (job.Sources == nil || !naming.HasWildcard(glob)) {
		record.Forget()
		record = statedir.Matches{}
	}
	return g.check(glob, state.Glob{Expected: loc.ExpectMatches, Matches: paths}, record)
}

// check fails unless a glob has the matches that it should, and then records them.
func (g Globs) check(glob string, now state.Glob, record statedir.Matches) error {
	const lost = "%s no longer matches %s, whose rows would seem to be deleted; if that is as it should be, "
	errorf := settings.Spelling(g.Datasets.Job).Errorf
	switch vanished, count := record.Last.Vanished(now), len(now.Matches); {
	case vanished != nil && count == now.Expected:
		return fmt.Errorf(lost+"run the job once without expect_matches and write.delete", glob, shortList(vanished))
	case vanished != nil:
		return errorf(lost+"change --expect-matches (it matches %d)", glob, shortList(vanished), count)
	case count == 0:
		return fmt.Errorf("%s matches nothing", glob)
	case now.Expected > 0 && now.Expected != count:
		return errorf("%s matches %d (%s), but --expect-matches is %d",
			glob, count, shortList(now.Matches), now.Expected)
	}
	if err := record.Save(now); err != nil {
		return fmt.Errorf("save the matches of %s: %w", glob, err)
	}
	return nil
}

func shortList(names []string) string {
	const most = 5
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
