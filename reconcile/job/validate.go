package job

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"slices"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/job/internal/address"
	"github.com/reconcile/reconcile/reconcile/job/internal/members"
	"github.com/reconcile/reconcile/reconcile/job/internal/settings"
	"github.com/reconcile/reconcile/reconcile/naming"
	"github.com/reconcile/reconcile/reconcile/report"
)

// Validate checks, without connecting, what [config.Load] cannot: the addresses in the configuration, and the
// settings that package reconcile interprets. What needs a variable that is not set passes, and fails when it is used.
func (r *Runner) Validate() error {
	cfg := r.Config
	for _, name := range slices.Sorted(maps.Keys(cfg.Connections)) {
		if err := r.checkSupported(address.OfConnection(cfg, name)); isEntryFault(err) {
			return cfg.At("connections."+name+".url", err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Datasets)) {
		err := r.checkSupported(address.OfDataset(cfg, name))
		if isEntryFault(err) && cfg.Unset(config.InDatasets, name) == nil {
			return cfg.At("datasets."+name, err)
		}
	}
	var problems []error
	for _, job := range cfg.JobList() {
		if err := r.CheckJob(job); isFault(err) {
			problems = append(problems, cfg.At("jobs."+job.Name, err))
		}
	}
	return errors.Join(problems...)
}

func isFault(err error) bool { return err != nil && !errors.Is(err, config.ErrUnset) }

// isEntryFault is [isFault] for a connection or a dataset. One that needs a member's values is checked with its job.
func isEntryFault(err error) bool { return isFault(err) && !errors.Is(err, config.ErrNeedsValue) }

// CheckJob is [Runner.Validate] for one job of the configuration, but it fails if the job needs a variable that is
// not set.
func (r *Runner) CheckJob(job *config.Job) error {
	if job.ForEach != nil {
		return cmp.Or(r.Config.Unset(config.InJobs, job.Name), r.checkMembers(job, (*Runner).CheckJob))
	}
	err := cmp.Or(r.Config.Unset(config.InJobs, job.Name), r.ValidateJob(job))
	for key, dataset := range job.Datasets() {
		err = cmp.Or(err, config.Under(key, r.checkSupported(address.Locate(r.Config, dataset, job.Dir))))
	}
	return err
}

// checkSupported takes the results of resolving an address, and fails if that failed or if no engine or file format
// supports the location. It does not connect or read data.
func (r *Runner) checkSupported(loc address.Location, err error) error {
	if err != nil {
		return err
	}
	if loc.IsFile() {
		_, err = r.OpenFile(loc.File)
		return err
	}
	db, err := r.OpenDatabase(reconcile.Connection{URL: loc.Connection.URL.Reveal()})
	if err == nil {
		return db.Close()
	}
	if _, isPathError := errors.AsType[*fs.PathError](err); isPathError {
		return nil // A certificate need not be on the machine that validates.
	}
	return err
}

// ValidateJob is [Runner.Validate] for one job. A fault in one key is a [config.KeyError].
func (r *Runner) ValidateJob(job *config.Job) error {
	if job.ForEach != nil {
		return r.checkMembers(job, (*Runner).ValidateJob)
	}
	if _, err := settings.Pair(job.Pair); err != nil {
		return err
	}
	if job.Compare != nil {
		return r.newJobRun(job, Options{}).compareJob().Validate()
	}
	for _, glob := range naming.GlobsFirst(job.Overrides) {
		_, err := settings.Pair(job.Overrides[glob])
		if err := cmp.Or(err, job.Override(job.Overrides[glob]).CheckScope()); err != nil {
			return config.Under("overrides."+glob, err)
		}
	}
	if _, _, err := address.Sides(r.Config, job); err != nil {
		return err
	}
	if job.Out == "" {
		return nil
	}
	if _, err := report.ChooseFormat(job.Format, string(job.Out)); err != nil {
		return config.Under("format", err)
	}
	return config.Under("out", r.ProtectInputs(string(job.Out), job))
}

// checkMembers makes a check of a job for each of its members.
func (r *Runner) checkMembers(job *config.Job, check func(*Runner, *config.Job) error) error {
	return members.Check(r.Config, job, func(cfg *config.Config, member *config.Job) error {
		return check(r.withConfig(cfg), member)
	})
}
