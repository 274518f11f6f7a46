//go:build heavy

package trino

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"preheat/internal/config"
)

// period uses a row for each hour of four days, in partitions by UTC day. Those before and after
// cannot be read, so a count succeeds only if the cluster leaves them alone.
func (f fixture) period(t *testing.T) {
	tokyo := must(time.LoadLocation("Asia/Tokyo"))
	files := map[string]string{"dt=2026-02-28/a.gz": "no gzip", "dt=2026-03-05/a.gz": "no gzip"}
	start := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	for hour := range 96 {
		at := start.Add(time.Duration(hour) * time.Hour)
		files["dt="+at.Format(time.DateOnly)+"/a.tsv"] += fmt.Sprintf("%02d\t%s\t%s\t%d\n", hour, at.Format(time.RFC3339), at.In(tokyo).Format(time.DateTime), at.Unix())
	}
	f.table(t, "hours", "q varchar, iso varchar, wall timestamp, epoch bigint, dt varchar", ", partitioned_by = ARRAY['dt']", files)
	f.table(t, "days", "q varchar, dt date", ", partitioned_by = ARRAY['dt']", files)
	f.Exec(t, "CALL system.sync_partition_metadata('logs', 'hours', 'ADD')", "CALL system.sync_partition_metadata('logs', 'days', 'ADD')")

	// 3 March in Tokyo is the hours 39 to 62.
	span := config.Span{Since: time.Date(2026, 3, 3, 0, 0, 0, 0, tokyo), Until: time.Date(2026, 3, 4, 0, 0, 0, 0, tokyo)}
	run := func(table, column, partition, filter string) (selection, error) {
		logs := logsOn(f.DSN(), table)
		logs.Trino.Time, logs.Trino.Partition, logs.Trino.Filter = column, partition, filter
		if err := logs.Timezone.UnmarshalText([]byte(tokyo.String())); err != nil {
			t.Fatal(err)
		}
		return countOnTrino(t, logs, top(100), span)
	}
	for _, c := range []struct{ table, time, partition, filter, want string }{
		{"hours", "iso", "dt", "", "24 from 39 to 62"},
		{"hours", "wall", "dt", "", "24 from 39 to 62"},
		{"hours", "CAST(wall AS varchar)", "dt", "", "24 from 39 to 62"},
		{"hours", "from_unixtime(epoch)", "dt", "", "24 from 39 to 62"},
		{"hours", "epoch", "dt", "", "24 from 39 to 62"},
		{"hours", "epoch * 1000000000", "dt", "", "24 from 39 to 62"},
		{"hours", "epoch * 1000", "dt", "q = '00' OR q LIKE '4%' -- the forties", "10 from 40 to 49"},
		{"hours", "dt", "", "", "24 from 48 to 71"},
		{"days", "dt", "", "", "24 from 48 to 71"},
	} {
		got, err := run(c.table, c.time, c.partition, c.filter)
		if err != nil {
			t.Errorf("%+v: %v", c, err)
		} else if hours := fmt.Sprintf("%d from %s to %s", len(got.Terms), got.Terms[0].Term, got.Terms[len(got.Terms)-1].Term); hours != c.want {
			t.Errorf("%+v counts the hours %s", c, hours)
		}
	}

	lastDay := logsOn(f.DSN(), "days")
	lastDay.Trino.Time, lastDay.Period = "dt", config.Period{Days: 1}
	if got, err := countOnTrino(t, lastDay, top(100), config.Span{Until: start.Add(30 * time.Hour)}); err != nil || got.Tally.Lines != 24 || got.Terms[0].Term != "00" {
		t.Errorf("the day before 2 March gives %+v, %v", got, err)
	}

	_, err := run("hours", "wall", "", "")
	wantError(t, err, "the query failed on Trino", false)
	_, err = run("hours", "epoch > 0", "dt", "")
	wantError(t, err, "has the type boolean", true)
	_, err = run("hours", "wall", "dt", "q = '00'")
	wantError(t, err, "hours has no rows from 2026-03-03T00:00:00+09:00 before 2026-03-04", false)
	_, err = run("hours", "", "", "")
	wantError(t, err, "name its column in logs.trino.time", true)
}

func (f fixture) faults(t *testing.T) {
	f.table(t, "faulty", "q varchar", "", map[string]string{"a.tsv": "good\n" + strings.Repeat("caf\xe9\n", 9)})
	for _, c := range []struct {
		table, term, want string
		usage             bool
	}{
		{"absent", "q", "'hive.logs.absent' does not exist", true},
		{"faulty", "query", "Column 'query' cannot be resolved", true},
		{"faulty", "q q", "mismatched input", true},
		{"faulty", "CAST(q AS bigint)", "INVALID_CAST_ARGUMENT", false},
		{"faulty", "NULL", "no terms were counted in 10 rows", false},
		{"faulty", "q", "9 of 10 rows of faulty are malformed", false},
	} {
		logs := logsOn(f.DSN(), c.table)
		logs.Trino.Term[0].Field = c.term
		_, err := countOnTrino(t, logs, top(100), config.Span{})
		wantError(t, err, c.want, c.usage)
	}
}
