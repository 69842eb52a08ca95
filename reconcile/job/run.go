package job

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/compose"
)

// jobRun is the state of one run of a job. Datasets on the same connection share a pool, which stays open until
// close is called.
type jobRun struct {
	*Runner
	job     *config.Job
	pools   *pools
	started time.Time
	// memberName is set for a member of a job with for_each.
	memberName string
	// options is nil for a run that only explains.
	options *Options
	// leftOut lists the views and tables of whole databases that are not compared. tablePairs sets it.
	leftOut []reconcile.Omission
	// failed has a pair for each table whose name is ambiguous, and for each side whose account may not see all of its
	// tables. tablePairs sets it.
	failed []*reconcile.PairResult
}

func (r *Runner) newJobRun(job *config.Job, options *Options) *jobRun {
	return &jobRun{Runner: r, job: job, options: options, started: time.Now(), pools: newPools(job)}
}

func (run *jobRun) close() { run.pools.close() }

// database returns the pool for a connection, and opens it on first use.
func (run *jobRun) database(c config.Connection) (reconcile.Database, error) {
	return run.pools.get(c, func(sibling reconcile.Database) (reconcile.Database, error) {
		return run.openDatabase(c, sibling)
	})
}

func (run *jobRun) openDatabase(c config.Connection, sibling reconcile.Database) (reconcile.Database, error) {
	password := c.Password.Reveal()
	if c.PasswordFile != "" {
		content, err := os.ReadFile(string(c.PasswordFile))
		if err != nil {
			return nil, fmt.Errorf("password_file: %w", err)
		}
		password = strings.TrimRight(string(content), "\r\n")
	}
	connection := reconcile.Connection{
		URL: c.URL.Reveal(), Password: password, MaxConnections: c.MaxConnections,
		MaxLag: cmp.Or(run.job.MaxLag, c.MaxLag), MaxLockWait: c.MaxLockWait,
		Zone: c.Timezone.Location, ZeroDatesNull: c.ZeroDates == config.ZeroDatesNull,
		Trace: run.tracer(), SharesLimitWith: sibling,
	}
	if c.PasswordCommand != nil {
		connection.NewPassword = passwordCommand(*c.PasswordCommand, run.Config.Dir)
	}
	if run.options != nil {
		connection.MaxLoad, connection.Pauses = c.MaxLoad, run.options.Meter
	}
	return run.OpenDatabase(connection)
}

// input opens one dataset. shared holds the job's read options, which the dataset's own override. Of the shared
// ones, only the renames and the added columns apply to a table or query.
func (run *jobRun) input(loc location, shared config.Reading) (reconcile.Input, error) {
	return run.inputLike(loc, shared, compose.Target{})
}

// inputLike is [jobRun.input] for a dataset whose constants are to suit a target.
func (run *jobRun) inputLike(loc location, shared config.Reading, like compose.Target) (in reconcile.Input, err error) {
	if !loc.isFile() {
		shared = config.Reading{Map: shared.Map, Set: shared.Set, Compute: shared.Compute}
	}
	readOptions := mergeReadOptions(shared, loc.readOptions)
	in = reconcile.Input{
		Name:       loc.name,
		Where:      loc.where,
		Rename:     readOptions.Map,
		Types:      readOptions.Types,
		DateFormat: readOptions.DateFormat,
	}
	in.Dataset, err = run.open(loc, readOptions)
	if err == nil && len(readOptions.Set) > 0 {
		like.UnionRename = in.Rename
		only := compose.Member{Dataset: in.Dataset, Name: loc.name, IsFile: loc.isFile(), Set: readOptions.Set}
		in.Dataset = compose.Union(in.Dataset.String(), []compose.Member{only}, like)
	}
	return in, err
}

// open returns a file, or a table or a query with its computed columns.
func (run *jobRun) open(loc location, readOptions config.Reading) (reconcile.Dataset, error) {
	if loc.isFile() {
		file, err := run.openFile(loc, readOptions)
		if err != nil {
			return nil, err
		}
		return addColumns(file, readOptions)
	}
	db, err := run.database(loc.connection)
	switch {
	case err != nil:
		return nil, err
	case loc.isDatabase():
		return nil, fmt.Errorf("%s is a whole database: name a table after a #", db)
	case loc.query != "":
		return addColumns(db.Query(loc.query), readOptions)
	}
	return addColumns(db.Table(loc.table.schema, loc.table.name), readOptions)
}
