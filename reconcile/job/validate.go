package job

import (
	"cmp"
	"errors"
	"io/fs"
	"iter"
	"maps"
	"slices"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/report"
)

// Validate checks, without connecting, what [config.Load] cannot: the addresses in the configuration, and the
// settings that package reconcile interprets. What needs a variable that is not set passes, and fails when it is used.
func (r *Runner) Validate() error {
	cfg := r.Config
	for _, name := range slices.Sorted(maps.Keys(cfg.Connections)) {
		if err := r.checkSupported(r.parseAddress(name, cfg.Dir)); isEntryFault(err) {
			return cfg.At("connections."+name+".url", err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Datasets)) {
		err := r.checkSupported(r.resolve(cfg.Datasets[name], cfg.Dir, []string{name}))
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
	for key, dataset := range datasetsOf(job) {
		err = cmp.Or(err, config.Under(key, r.checkSupported(r.locate(dataset, job.Dir))))
	}
	return err
}

// checkSupported takes the results of resolving an address, and fails if that failed or if no engine or file format
// supports the location. It does not connect or read data.
func (r *Runner) checkSupported(loc location, err error) error {
	if err != nil {
		return err
	}
	if loc.isFile() {
		_, err = r.OpenFile(loc.file)
		return err
	}
	db, err := r.OpenDatabase(reconcile.Connection{URL: loc.connection.URL.Reveal()})
	if err == nil {
		return db.Close()
	}
	if _, isPathError := errors.AsType[*fs.PathError](err); isPathError {
		return nil // A certificate need not be on the machine that validates.
	}
	return err
}

// datasetsOf yields the datasets that a job reads, each with its configuration key.
func datasetsOf(job *config.Job) iter.Seq2[string, config.Dataset] {
	return func(yield func(string, config.Dataset) bool) {
		if job.Compare == nil {
			key := "sources"
			if job.Sources == nil {
				key = "source"
			}
			for _, source := range sourcesOf(job) {
				if !yield(key, source) {
					return
				}
			}
			yield("target", job.Target)
			return
		}
		for _, dataset := range job.Compare.Datasets {
			if !yield("compare.datasets", dataset) {
				return
			}
		}
	}
}

// checkFileSettings fails if an option that only files use, such as a date format, applies to no file and so would
// be silently ignored. A flag such as --type name:column=type applies to every dataset of that name, so a table may
// have such an option if a file shares its name.
func checkFileSettings(shared config.Reading, locations ...location) error {
	if !slices.ContainsFunc(locations, location.isFile) {
		if err := refuseFileSettings(shared, "no dataset here is one"); err != nil {
			return err
		}
	}
	for _, loc := range locations {
		isFileOfSameName := func(other location) bool { return other.isFile() && other.name == loc.name }
		if !slices.ContainsFunc(locations, isFileOfSameName) {
			if err := refuseFileSettings(loc.readOptions, "is given for a table"); err != nil {
				return err
			}
		}
	}
	return nil
}

// ValidateJob is [Runner.Validate] for one job. A fault in one key is a [config.KeyError].
func (r *Runner) ValidateJob(job *config.Job) error {
	if job.ForEach != nil {
		return r.checkMembers(job, (*Runner).ValidateJob)
	}
	if _, err := pairOptions(job.Pair); err != nil {
		return err
	}
	if job.Compare != nil {
		return r.validateCompare(job)
	}
	for _, glob := range globsFirst(job.Overrides) {
		_, err := pairOptions(job.Overrides[glob])
		if err := cmp.Or(err, override(job.Pair, job.Overrides[glob]).CheckScope()); err != nil {
			return config.Under("overrides."+glob, err)
		}
	}
	if _, _, err := r.locateSides(job); err != nil {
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
