package config

import "strings"

// Trino is the `logs.trino` section. All but DSN is SQL, which reaches the cluster as written.
type Trino struct {
	DSN   string `yaml:"dsn"`
	Table string `yaml:"table"`
	// Term holds an expression for each part.
	Term TermFields `yaml:"term"`
	Time string     `yaml:"time"`
	// Partition gives the day of a row's partition, in a table that is not partitioned by Time itself.
	Partition string `yaml:"partition"`
	Filter    string `yaml:"filter"`
}

func (l Logs) checkTrino() *LogsFault {
	trino := l.Trino
	for _, rule := range []struct {
		broken           bool
		setting, problem string
	}{
		{trino.DSN == "", "trino.dsn", "is missing; give one such as https://user@trino.example:8443/hive/logs"},
		{strings.TrimSpace(trino.Table) == "", "trino.table", "is missing; name the table or view that holds the log"},
		{len(trino.Term) == 0, "trino.term", "is missing; name the column, or write an expression such as url_extract_parameter(url, 'q')"},
		{l.Period != Period{} && trino.Time == "", "period", "needs the time of each row; name its column in logs.trino.time"},
		{trino.Partition != "" && trino.Time == "", "trino.partition", "needs logs.trino.time; if the partition's day is the only time, name it there instead"},
		{len(l.Paths) > 0, "paths", "is given beside logs.trino; keep one of them"},
		{len(l.Term) > 0, "term", "is for files; move it to logs.trino.term"},
		{l.Time != "", "time", "is for files; move it to logs.trino.time"},
		{l.TimeLayout != "", "time_layout", "is for files; parse the time in logs.trino.time, such as date_parse(ts, '%d.%m.%Y %T')"},
		{len(l.Include) > 0, "include", "is for files; write the condition in logs.trino.filter"},
		{len(l.Exclude) > 0, "exclude", "is for files; write the condition in logs.trino.filter"},
		{l.Weight != "", "weight", "is for files; with logs.trino each row is one request, so leave it out"},
		{l.Format != "", "format", "is for files; with logs.trino the table has its own, so leave it out"},
		{l.Encoding.Charset != nil, "encoding", "is for files; with logs.trino the text must be UTF-8, so leave it out"},
	} {
		if rule.broken {
			return faultIn(rule.setting, "%s", rule.problem)
		}
	}
	return nil
}
