package expr

import (
	"slices"
	"testing"

	"github.com/reconcile/reconcile/reconcile/sqltext"
)

// canonical reads a condition on the integers n and m, the boolean ok, and the columns p and s.
func canonical(sql string) Term {
	return Condition(Parse(sqltext.Quoting{}.Parse(sql), func(name string) (Term, bool) {
		column := Column(name, Traits{Integer: name == "n" || name == "m", Boolean: name == "ok"})
		return column, slices.Contains([]string{"n", "m", "ok", "p", "s"}, name)
	}))
}

// The conditions of a group mean the same, and those of different groups do not.
var meanings = [][]string{
	{"n > 0", "(0 < n)", "n >= 1", "not n <= 0", "((n)::numeric > (0)::numeric)", "`n` > '0'::integer"},
	{"n >= 0", "n > -1", "n > '-1'::integer", "n > -(1)"},
	{"p > 0", "p > 0.00", "p > 0e0"},
	{"p >= 1"},
	{"p between 1 and 2", "p <= 2 and p >= 1", "not (p < 1 or p > 2)"},
	{"p not between 1 and 2", "p < 1 or p > 2"},
	{"s in ('a', 'b')", "(s)::text = ANY ((ARRAY['b'::character varying, 'a'::character varying])::text[])"},
	{"s not in ('a', 'b')", "s <> ALL (ARRAY['a'::text, 'b'::text])", "s != 'a' and s <> 'b'"},
	{"s in ('A', 'b')"},
	{"s like 'a%'", "s ~~ 'a%'::text"},
	{"s not like 'a%'", "s !~~ 'a%'::text", "not (s like 'a%')"},
	{"ok", "ok = true", "ok <> 0", "not (ok = false)", "1 = ok"},
	{"not ok", "ok = 0", "ok <> true"},
	{"n > 0 or m > 0 and ok", "(ok and m > 0) or n > 0"},
	{"(n > 0 or m > 0) and ok"},
	{"n - m - 1 = 0", "((n - m) - 1) = 0"},
	{"n - (m - 1) = 0"},
	{"n + m * 2 = 0", "2 * m + n = 0"},
	{"n / 2 > p"},
	{"(n)::numeric / 2 > p"},
	{"(p)::integer > 0"},
	{"length(trim(s)) > 0", "char_length(TRIM(BOTH FROM s)) > 0", "length(btrim((s)::text)) > 0"},
	{"p < now()", "p < CURRENT_TIMESTAMP(6)", "p < datetime('now')"},
	{"p < current_date", "p < curdate()", "p < (now())::date", "p < ('now'::text)::date"},
	{"p > '2020-01-01'", "p > '2020-01-01 00:00:00'::timestamp without time zone", "p > DATE'2020-01-01'"},
	{"case when n > 0 then ok end", `CASE WHEN "n">0 THEN ok END`},
	{"case when n > 1 then ok end"},
}

func TestConditionsCompareByMeaning(t *testing.T) {
	seen := map[string]string{}
	for _, group := range meanings {
		form := canonical(group[0]).String()
		if other, repeated := seen[form]; repeated {
			t.Errorf("%s is taken for %s", group[0], other)
		}
		seen[form] = group[0]
		for _, sql := range group[1:] {
			if got := canonical(sql).String(); got != form {
				t.Errorf("%s is %s, but %s is %s", sql, got, group[0], form)
			}
		}
	}
}

func TestOnlyPortableConditionsAreUnderstood(t *testing.T) {
	for sql, want := range map[string]bool{
		"abs(n) < 5 or s is null": true, "s ~ 'a'": false, "my.check(s)": false, "n / 2 > 1": false, "n >": false,
		"(n + 1) % 2 = 0": true, "p % 2 = 0": false, "current_date - 1 > p": false,
	} {
		if got := canonical(sql).Understood(); got != want {
			t.Errorf("%s: understood is %t", sql, got)
		}
	}
}

// A catalogue's text may be of a grammar that is not known here, at any point.
func TestConditionsWithUnknownSyntaxAreNotTakenForOthers(t *testing.T) {
	for _, group := range meanings {
		for _, sql := range group {
			for end := range sql {
				if cut := sql[:end] + " ^"; canonical(cut).String() == canonical(sql).String() {
					t.Errorf("%q is taken for %q", cut, sql)
				}
			}
		}
	}
}

func TestACheckAcceptsNullWithoutSayingSo(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"n > 0 or n is null", "n > 0", true},
		{"n is null or m is null or n < m", "n < m", true},
		{"s is null or length(trim(s)) between 1 and 5", "length(trim(s)) between 1 and 5", true},
		{"(s is null or s in ('a', 'b')) and (ok or ok is null)", "s in ('a', 'b') and ok", true},
		{"n > 0 or m is null", "n > 0", false},
		{"n is null or n > 0 and m > 0", "n > 0 and m > 0", false},
		{"n is null or coalesce(n, 0) > 0", "coalesce(n, 0) > 0", false},
		{"n is null or n is not null", "n is not null", false},
		{"n is null or m is null", "n is null", false},
	} {
		if same := asCheck(canonical(c.a)).String() == asCheck(canonical(c.b)).String(); same != c.same {
			t.Errorf("%s against %s: same is %t", c.a, c.b, same)
		}
	}
}
