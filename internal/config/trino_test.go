package config

import (
	"slices"
	"strings"
	"testing"

	"preheat/pipeline"
)

func trinoLogs(section string) (Logs, error) {
	file, err := Parse("job.yaml", []byte("logs: {"+section+"}"))
	if err != nil {
		return Logs{}, err
	}
	return file.Logs()
}

func TestTrinoTermsShapeTheJob(t *testing.T) {
	for section, want := range map[string]pipeline.Shape{
		"trino: {dsn: d, table: t, term: q}":                                        pipeline.SinglePart(),
		"trino: {dsn: d, table: t, term: {tenant: ctx.id, q: lower(q)}}":            {"tenant", "q"},
		`trino: {dsn: d, table: t, term: url}, pattern: '/(?P<shop>.+)/(?P<id>.+)'`: {"shop", "id"},
	} {
		if logs, err := trinoLogs(section); err != nil || !slices.Equal(logs.Shape(), want) {
			t.Errorf("%s gives %q, %v", section, logs.Shape(), err)
		}
	}
}

func TestTrinoSectionFaults(t *testing.T) {
	const sound = "trino: {dsn: d, table: t, term: q}, "
	for section, want := range map[string]string{
		"trino: {table: t, term: q}":                                "logs.trino.dsn is missing",
		"trino: {dsn: d, term: q}":                                  "logs.trino.table is missing",
		"trino: {dsn: d, table: t}":                                 "logs.trino.term is missing",
		"trino: {dsn: d, table: t, term: q, partition: dt}":         "logs.trino.partition needs logs.trino.time",
		"trino: {dsn: d, table: t, term: {a: a, b: b}}, pattern: x": "logs.pattern applies to one field",
		sound + "period: day":                                       "job.yaml:1: logs.period needs the time",
		sound + "paths: [a.log]":                                    "logs.paths is given beside",
		sound + "exclude: {agent: bot}":                             "logs.exclude is for files",
		sound + "weight: n":                                         "logs.weight is for files",
	} {
		if _, err := trinoLogs(section); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", section, err, want)
		}
	}
}
