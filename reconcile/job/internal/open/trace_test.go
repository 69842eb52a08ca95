package open

import "testing"

func TestWithoutValues(t *testing.T) {
	const filter = `a = "ann" -- it's $$bob$$`
	for statement, want := range map[string]string{
		`SELECT "it's", c1 FROM t WHERE k IN ('a''b', -1.5e-7, 0xFF, X'00')`: "" +
			`SELECT "it's", c1 FROM t WHERE k IN (?, ?, ?, X?)`,
		"INSERT INTO `t` VALUES (TRUE, NULL, '\"', 'x') WHERE a IS NOT NULL": "" +
			"INSERT INTO `t` VALUES (?, ?, ?, ?) WHERE a IS NOT NULL",
		`VALUES ('o\'neil', 'ann')`:              `VALUES (?`,
		`WHERE (` + filter + "\n) AND k > 'ann'": "WHERE (…\n) AND k > ?",
	} {
		if got := withoutValues(statement, []string{"", filter}); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", statement, got, want)
		}
	}
}
