package config

import (
	"strings"
	"testing"
)

func TestValuesStayNames(t *testing.T) {
	cfg := &Config{Connections: map[string]Connection{
		"pg": {URL: "postgres://h/db"}, "my": {URL: "mysql://h/db"},
	}}
	for _, c := range []struct{ source, target, where, value, want string }{
		{source: "pg#{{v}}.orders", value: "acme", want: "pg#acme.orders"},
		{source: "pg#t_{{ v }}.orders", value: `a."b`, want: `pg#"t_a.""b".orders`},
		{source: `pg#"{{v}}".*`, value: `a"b`, want: `pg#"a""b".*`},
		{source: "pg#{{v}}", value: "*", want: `pg#"*"`},
		{source: "pg#{{v}}_*", value: "a*", want: "cannot stand in a glob"},
		{source: "postgres://u@h/{{v}}#t", value: "a?host=b#c d", want: "postgres://u@h/a%3Fhost%3Db%23c%20d#t"},
		{source: "postgres://u@{{v}}/db", value: "db1:5433", want: "postgres://u@db1:5433/db"},
		{source: "postgres://u@{{v}}/db", value: "x@db1", want: "cannot stand in the name of a host"},
		{source: "data/{{v}}.xlsx#{{v}}", value: "a.b", want: "data/a.b.xlsx#a.b"},
		{source: "sqlite:{{v}}.db", value: "../a", want: "cannot stand in the name of a file"},
		{source: "{{v}}#t", value: "pg", want: "pg#t"},
		{source: "pg#t", where: "a = '{{v}}'", value: "o'neil", want: "a = 'o''neil'"},
		{source: "pg#t", where: "a = '{{v}}'", value: `a\`, want: "cannot stand in SQL"},
		{source: "pg#t", where: "a = {{v}}", value: "1 or true", want: `a = "1 or true"`},
		{
			source: "my#t", where: "a in (select a from x_{{v}}.t)", value: "a`b",
			want: "a in (select a from `x_a``b`.t)",
		},
		{source: "pg#t", where: "a in (table {{v}}.t)", value: "7", want: `a in (table "7".t)`},
		{source: "pg#t", where: "a = 1-{{v}} -- '{{v}}", value: "-7", want: "a = 1-(-7) -- '{{v}}"},
		{source: "pg#t", where: "a = $${{v}}$$", value: "$$ or $$", want: "cannot stand in SQL after"},
		{source: "my#t", where: `a = 'x\'{{v}}'`, value: "' or '", want: "cannot stand in SQL after"},
		{source: "pg#t", where: "a = '{{1},{3}}' and b = {{v}}", value: "7", want: "a = '{{1},{3}}' and b = 7"},
		{source: "pg#t", target: "my#t", where: "a in (table {{v}}.t)", value: "acme", want: "a in (table acme.t)"},
		{source: "pg#t", target: "my#t", where: "{{v}}", value: "true", want: "quote names differently"},
		{source: "pg#t", where: "a = '{{w}}'", value: "x", want: `where: {{w}} is not a name in the job's for_each`},
	} {
		job := &Job{Source: Dataset{From: Secret(c.source)}, Target: Dataset{From: Secret(c.target)}}
		job.Where = c.where
		_, member, err := cfg.Member(job, map[string]string{"v": c.value})
		got := member.Where
		if c.where == "" {
			got = member.Source.From.Reveal()
		}
		if err == nil && got != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s %s with %s: got %s, %v; want %s", c.source, c.where, c.value, got, err, c.want)
		}
	}
}

func TestMemberLeavesItsJobAlone(t *testing.T) {
	job := &Job{
		Tables:    []string{"{{v}}_*"},
		Overrides: map[string]Pair{"{{v}}": {Incremental: &Incremental{Column: "{{v}}"}}},
	}
	_, member, err := new(Config).Member(job, map[string]string{"v": "a*"})
	if err != nil || member.Tables[0] != `a\*_*` || member.Overrides[`a\*`].Incremental.Column != "a*" {
		t.Errorf("got %+v, %v", member, err)
	}
	if job.Tables[0] != "{{v}}_*" || job.Overrides["{{v}}"].Incremental.Column != "{{v}}" {
		t.Errorf("the job has become %+v", job)
	}
}
