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

// Validate finds, without connecting, the faults in a configuration that
// [config.Load] cannot know of: those in addresses and in the core's options.
func (r *Runner) Validate() error {
	cfg := r.Config
	for _, name := range slices.Sorted(maps.Keys(cfg.Connections)) {
		if err := r.recognise(r.parse(name, cfg.Dir)); err != nil {
			return cfg.At("connections."+name+".url", err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Datasets)) {
		if err := r.recognise(r.follow(cfg.Datasets[name], cfg.Dir, []string{name})); err != nil {
			return cfg.At("datasets."+name, err)
		}
	}
	var problems []error
	for _, job := range cfg.JobList() {
		err := r.ValidateJob(job)
		for key, dataset := range datasetsOf(job) {
			err = cmp.Or(err, config.Under(key, r.recognise(r.locate(dataset, job.Dir))))
		}
		problems = append(problems, cfg.At("jobs."+job.Name, err))
	}
	return errors.Join(problems...)
}

// recognise fails on a located address that no engine or file format takes. Opening one reads no data.
func (r *Runner) recognise(p place, err error) error {
	if err != nil {
		return err
	}
	if p.isFile() {
		_, err = r.OpenFile(p.file)
		return err
	}
	db, err := r.OpenDatabase(reconcile.Connection{URL: p.connection.URL.Reveal()})
	if err == nil {
		return db.Close()
	}
	if _, ofFile := errors.AsType[*fs.PathError](err); ofFile {
		return nil // A certificate need not be on the machine that validates.
	}
	return err
}

// datasetsOf yields the datasets that a job reads, each with its key.
func datasetsOf(job *config.Job) iter.Seq2[string, config.Dataset] {
	return func(yield func(string, config.Dataset) bool) {
		if job.Compare == nil {
			_ = yield("source", job.Source) && yield("target", job.Target)
			return
		}
		for _, dataset := range job.Compare.Datasets {
			if !yield("compare.datasets", dataset) {
				return
			}
		}
	}
}

// checkFileSettings fails on a setting for files that reaches none, and so would do nothing.
// A flag's value goes to every dataset of a name, of which one may be a file and another a table.
func checkFileSettings(shared config.Reading, places ...place) error {
	if !slices.ContainsFunc(places, place.isFile) {
		if err := refuseFileSettings(shared, "no dataset here is one"); err != nil {
			return err
		}
	}
	for _, p := range places {
		if !slices.ContainsFunc(places, func(other place) bool { return other.isFile() && other.name == p.name }) {
			if err := refuseFileSettings(p.reading, "is given for a table"); err != nil {
				return err
			}
		}
	}
	return nil
}

func refuseFileSettings(reading config.Reading, but string) error {
	err := errors.New("is for files, but " + but)
	switch {
	case len(reading.Types) > 0:
		return config.Under("types", err)
	case reading.DateFormat != "":
		return config.Under("date_format", err)
	case reading.Encoding != "":
		return config.Under("encoding", err)
	}
	return nil
}

// ValidateJob is [Runner.Validate] for one job. A fault in one key is a [config.KeyError].
func (r *Runner) ValidateJob(job *config.Job) error {
	if _, err := options(job.Pair); err != nil {
		return err
	}
	if job.Compare != nil {
		return r.validateCompare(job)
	}
	for _, glob := range globsFirst(job.Overrides) {
		if _, err := options(job.Overrides[glob]); err != nil {
			return config.Under("overrides."+glob, err)
		}
	}
	if _, _, err := r.sides(job); err != nil {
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
