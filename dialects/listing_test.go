package dialects_test

import (
	"strings"
	"testing"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/dialects"
	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/job"
)

// wholeDatabases runs a job on two databases, and spells each pair's status. Explaining it must fail the same pairs.
func wholeDatabases(t *testing.T, source, target string, tables ...string) (statuses, errs string) {
	t.Helper()
	runner := &job.Runner{Config: &config.Config{}, OpenDatabase: dialects.OpenDatabase}
	j := &config.Job{Tables: tables}
	j.Source.From, j.Target.From = config.Secret(source), config.Secret(target)
	result := runner.Run(t.Context(), j, job.Options{})
	defer result.Close()
	explanations, _ := runner.Explain(t.Context(), j)
	var lines []string
	for i, pair := range result.Pairs {
		lines, errs = append(lines, pair.Name+" "+string(pair.Status)), errs+pair.Error
		if (explanations[i].Err != nil) != (pair.Status == reconcile.StatusError) {
			t.Errorf("%s is %s, but explained as %v", pair.Name, pair.Status, explanations[i].Err)
		}
	}
	return strings.Join(lines, ", "), errs
}

func TestHiddenTablesAreNeverCalledEqual(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, my, func(t *testing.T, source *dialecttest.DB) {
		const tables = "CREATE TABLE a (id int primary key); CREATE TABLE b (id int primary key)"
		target, role := dialecttest.New(t, source.Engine), source.Name+"_role"
		source.Exec(tables, "INSERT INTO b VALUES (1)")
		hasRoles := !source.Before(dialecttest.MySQL, 8)
		if hasRoles {
			source.Exec("CREATE ROLE "+role, "GRANT SELECT ON * TO "+role)
			t.Cleanup(func() { source.Exec("DROP ROLE " + role) })
		}
		target.Exec(tables)
		const onlyA = "GRANT SELECT ON a TO {u}"
		narrow := reader(t, target, onlyA)
		activate := "; SET DEFAULT ROLE " + role + " TO {u}"
		if source.Engine == dialecttest.MariaDB {
			activate = strings.Replace(activate, " TO ", " FOR ", 1)
		}

		const hidden = "a equal, b drift, other tables of the source error"
		for _, c := range []struct{ grants, want string }{
			{"GRANT SELECT ON * TO {u}", "a equal, b drift"},
			{"GRANT SELECT ON *.* TO {u}", "a equal, b drift"},
			{"GRANT SELECT ON `" + source.Name[:12] + "%`.* TO {u}", "a equal, b drift"},
			{"GRANT " + role + " TO {u}" + activate, "a equal, b drift"},
			{"GRANT SELECT ON b TO {u}; GRANT INSERT ON * TO {u}", "a equal, b drift"},
			{"GRANT INSERT ON * TO {u}", "a equal, b error"},
			{"GRANT SELECT ON b TO {u}", hidden},
			{"GRANT SELECT ON b TO {u}; GRANT " + role + " TO {u}", hidden},
			{"GRANT SELECT ON b TO {u}; GRANT LOCK TABLES, EXECUTE, CREATE TEMPORARY TABLES ON * TO {u}", hidden},
			{"GRANT SELECT ON b TO {u}; GRANT USAGE ON * TO {u} WITH GRANT OPTION", hidden},
			{"GRANT SELECT ON b TO {u}; GRANT PROCESS ON *.* TO {u} WITH GRANT OPTION", hidden},
		} {
			if !hasRoles && strings.Contains(c.grants, role) {
				continue
			}
			got, errs := wholeDatabases(t, reader(t, source, onlyA+"; "+c.grants), target.URL)
			if got != c.want {
				t.Errorf("%s:\n got %s: %s\nwant %s", c.grants, got, errs, c.want)
			}
		}

		const both = "a equal, other tables of the source error, other tables of the target error"
		url := reader(t, source, onlyA)
		for globs, want := range map[string]string{
			"": both, "a*": both, "!c": both, "a": "a equal", "a !c*": "a equal",
		} {
			got, errs := wholeDatabases(t, url, narrow, strings.Fields(globs)...)
			if got != want || want == both && !strings.Contains(errs, "GRANT SELECT ON `"+target.Name+"`.*") {
				t.Errorf("tables %q:\n got %s: %s\nwant %s", globs, got, errs, want)
			}
		}
		if got, errs := wholeDatabases(t, url+"#"+source.Name+".*", narrow); got != both {
			t.Errorf("by schema: %s: %s", got, errs)
		}
	})
}
